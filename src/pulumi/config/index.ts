export { connectionOf, verifyAccount } from "./access.ts";
export { checkConfig, diffConfig, readConfig, type Settings } from "./settings.ts";
