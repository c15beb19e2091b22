import { InMemoryCache, gql } from "@apollo/client";
import { teas } from "./teas.js";

const cache = new InMemoryCache();
cache.writeQuery({
  query: gql`{ teas(first: 8) { id name price added story origin { id country } } }`,
  data: { teas: teas.map((tea) => ({ ...tea, __typename: "Tea", origin: { ...tea.origin, __typename: "Origin" } })) },
});
const state = JSON.stringify(cache.extract()).replaceAll("<", "\\u003c");
console.log(`<!doctype html><div id="root"></div><script>window.__APOLLO_STATE__=${state};</script>`);
