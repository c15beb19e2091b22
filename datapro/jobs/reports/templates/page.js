"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A page cannot know what happened after it was written, but it knows when a run was due.
function warnIfStale() {
  const setting = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).replace(/["']/g, "").trim();
  const isPast = (seconds) => Boolean(seconds) && seconds * 1000 < Date.now();
  const late = all("[data-stale-at]").filter((line) => isPast(line.dataset.staleAt));
  late.forEach((line) => line.classList.add("late"));
  const notice = document.getElementById("stale");
  notice.hidden = !late.length && !isPast(setting("--stale-at"));
  notice.querySelector("span").textContent = late.length
    ? `A run of ${late.length} of these sources was due, and it shows none.`
    : `A run was due at ${setting("--due")}, and it shows none.`;
}

function makeFindable(form) {
  const list = document.getElementById(form.dataset.list);
  const items = all(":scope > [data-state]", list);
  const nameOf = (item) => item.querySelector(".name, h3").textContent;
  const orders = {
    given: (a, b) => items.indexOf(a) - items.indexOf(b),
    name: (a, b) => nameOf(a).localeCompare(nameOf(b), undefined, { numeric: true }),
    least: (a, b) => a.dataset.size - b.dataset.size,
    most: (a, b) => b.dataset.size - a.dataset.size,
  };
  const { words, state, order } = form.elements;
  new Set(items.map((item) => item.dataset.state)).forEach((one) => state.add(new Option(one)));
  const update = () => {
    const wanted = words.value.trim().toLowerCase();
    for (const item of [...items].sort(orders[order.value])) {
      item.hidden = !nameOf(item).toLowerCase().includes(wanted) || !["", item.dataset.state].includes(state.value);
      list.append(item);
    }
    form.querySelector("output").value = `${items.filter((item) => !item.hidden).length} of ${items.length}`;
  };
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => setTimeout(update));
  form.hidden = false;
}

// Each choice's value is an option of the command, already quoted for the shell.
function joinPicks() {
  const picks = all("input[type=radio]:checked").filter((pick) => !pick.defaultChecked);
  for (const code of all("code[data-command]")) {
    const others = picks.filter((pick) => pick.name !== code.dataset.field).map((pick) => pick.value);
    code.textContent = [code.dataset.command, ...others].join(" ");
  }
  all("[data-picks]").forEach((part) => (part.hidden = (part.dataset.picks === "some") !== picks.length > 0));
}

function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.hidden) all("form.find").forEach((form) => form.reset());
  if (target?.matches("details")) target.open = true;
}

all("form.find").forEach(makeFindable);
all("label.pick").forEach((label) => (label.hidden = false));
addEventListener("change", joinPicks);
addEventListener("pageshow", joinPicks);
addEventListener("hashchange", openTarget);
openTarget();
warnIfStale();
setInterval(warnIfStale, 60000);
