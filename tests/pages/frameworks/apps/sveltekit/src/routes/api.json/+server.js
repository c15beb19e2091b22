import { teas } from "../../../teas.js";
export const prerender = true;
export const GET = () => Response.json({ teas });
