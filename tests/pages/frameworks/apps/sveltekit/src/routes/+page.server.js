import { teas } from "../../teas.js";
export const load = () => ({ teas });
