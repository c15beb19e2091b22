// Invented teas. Shared objects, dates and one long text make each framework use its references and special types.
const origins = [{ id: "np", country: "Nepal" }, { id: "ke", country: "Kenya" }, { id: "vn", country: "Việt Nam" }];
const names = ["Smoky Harbour", "First Frost", 'The "Blue" Hour', "Monsoon <Gold>", "$5 Breakfast", "Thé du Matin", "Quiet Hill", "Red Lantern"];
export const teas = names.map((name, n) => ({
  id: `TM-${1040 + n}`,
  name,
  price: [7.5, 12.25, 7.5, 0.95, 5, 1200, 18.4, 9.1][n],
  origin: origins[n % 3],
  added: new Date(Date.UTC(2024, n, 5)),
  story: n == 1 ? "Picked at 2 °C.\n".repeat(70) : `Lot ${n}.`,
  badge: undefined,
}));
