// The parts that the rules of several services are made of.

import { isObject, type JsonObject } from "../../../../model/json.ts";
import { documentIn } from "../../../../model/json-text.ts";
import { isZero } from "../../compare/equality.ts";
import { listIn, objectIn } from "../../compare/fields.ts";
import type { IrregularRules } from "../facts.ts";
import type { TypeRules } from "../rules.ts";
import { textIn, valueIn } from "../templates.ts";

type StateTest = (state: JsonObject) => boolean;

/** True if none of them has a value. */
export const lacks =
  (...paths: readonly string[]): StateTest =>
  (state) =>
    paths
      .map((path) => valueIn(state, path))
      .every((value) => isZero(value) || (isObject(value) && Object.keys(value).length === 0));

/** True if it has one of these values, or none. */
export const isAt =
  (path: string, ...values: readonly string[]): StateTest =>
  (state) =>
    [undefined, ...values].includes(textIn(state, path));

export const blocksIn = (state: JsonObject, path: string): JsonObject[] => listIn(valueIn(state, path)).map(objectIn);

/** Each is an attribute, or `key=path`. */
export function published(...entries: readonly string[]): TypeRules["connectionDetails"] {
  const pairs = entries.map((entry) => entry.split("="));
  return Object.fromEntries(pairs.map(([key = "", path = key]) => [key, (state: JsonObject) => textIn(state, path)]));
}

export const endpointAt = (path: string, prefix = `${path}_0`): string[] => [
  `${prefix}_address=${path}.address`,
  `${prefix}_port=${path}.port`,
];

export const positions = (length: number): number[] => Array.from({ length }, (_, at) => at);

/** SNS and SQS add a `Version` to a policy that has none. */
export function withLivePolicyVersion(declared: JsonObject, state: JsonObject): JsonObject {
  const [policy, live] = [objectIn(documentIn(declared.policy)), objectIn(documentIn(state.policy))];
  if (policy.Statement === undefined || policy.Version !== undefined || live.Version === undefined) return declared;
  return { ...declared, policy: JSON.stringify({ Version: live.Version, ...policy }) };
}

/** For a type whose name Crossplane takes from the external name, and then replaces that with AWS's id. */
export const NAMED_ONCE: IrregularRules = {
  nameArgument: undefined,
  id: null,
  completeArguments: (declared, { externalName, objectName }) =>
    externalName === undefined ? { ...declared, name: objectName } : declared,
};

/** For a type whose id is its ARN, and whose read takes its name as well. */
export const READ_BY_NAME: IrregularRules = { id: "{name}", externalName: "{arn}", idAttribute: "arn" };

/** For a type whose read asks AWS nothing, and so would find anything. */
export const UNREADABLE: IrregularRules = { id: null };
