import { UserError } from "../../model/user-error.ts";
import { tokenOf } from "./case.ts";
import { IRREGULAR_TYPES, SERVICES } from "./generated/types.ts";

const UNSERVED: ReadonlyMap<string, string> = new Map([
  ["aws-native:index:ExtensionResource", "Use the type's own class, or a Cloud Control manifest."],
  ["aws-native:cloudformation:CustomResourceEmulator", "Keep it in a stack that uses Pulumi's own provider."],
]);

const moduleOf = (token: string): string | undefined => token.split(":")[1];
const services = new Map(SERVICES.map((service) => [moduleOf(tokenOf(service)), service]));
const irregular = new Map(IRREGULAR_TYPES.map((typeName) => [tokenOf(typeName), typeName]));

/** A token has lost the case of its service and acronyms. A type that is newer than the table is taken to have none. */
export function typeNameOf(token: string): string {
  const remedy = UNSERVED.get(token);
  if (remedy) throw new UserError(`evenkeel does not serve the resource ${token}. ${remedy}`);
  const [, module, type] = /^aws-native:([a-z0-9]+):([A-Z][A-Za-z0-9]*)$/.exec(token) ?? [];
  if (module === undefined || module === "index") throw new UserError(`${token} is not a resource type of aws-native.`);
  const service = services.get(module);
  if (service === undefined) {
    throw new UserError(`${token} belongs to a service that this version of evenkeel does not know. Upgrade evenkeel.`);
  }
  return irregular.get(token) ?? `${service}::${type}`;
}
