import { teas } from "../teas.js";
import List from "./list.js";

export default () => <main><h1>Teas</h1><section><List teas={teas} /></section></main>;
