import { addressOf } from "../model/address.ts";
import { cached } from "../model/collections.ts";
import { digestOf } from "../model/json.ts";
import { programScope } from "./collect.ts";

const LONGEST_NAME = 253;

/** `site.s3-bucketpolicy`, for a Cloud Control resource that shares its name. Stored addresses depend on this form. */
export function qualifiedName(name: string, typeName: string): string {
  const type = typeName
    .toLowerCase()
    .replace(/^aws::/, "")
    .replace(/[^a-z\d]+/g, "-");
  const whole = `${name}.${type}`;
  return whole.length <= LONGEST_NAME ? whole : `${name.slice(0, 200).replace(/[.-]+$/, "")}-${digestOf(whole)}`;
}

/** A name that tells a resource from those declared before it. The final one is chosen when the state is known. */
export function provisionalName(kind: string, name: string, namespace: string | undefined, typeName: string): string {
  const scope = programScope();
  if (!scope) return name;
  scope.firstTypes ??= new Map();
  const first = cached(scope.firstTypes, addressOf(kind, name, namespace), () => typeName);
  return first === typeName ? name : qualifiedName(name, typeName);
}
