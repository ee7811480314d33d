// Wording for the project file's schema errors. Its keys are few, so each error can show the right one.

import type { FieldError } from "../../manifests/schema-errors.ts";
import type { ProjectKey } from "./schema.ts";

/** Keys that someone may expect, and that would run code, choose credentials or give standing consent. */
const FLAG_ONLY =
  /plugin|binar|tofu|program|function|^files?$|endpoint|^profile$|aws-?provider|kube|allow-?destroy|adopt|prune/i;

/** For each key, the words that someone may write in its place, and a value of the right shape. */
const KEYS: Readonly<Record<ProjectKey, { readonly guesses: RegExp; readonly example: string }>> = {
  state: { guesses: /state|backend/i, example: "dynamodb://TABLE/STACK?region=REGION" },
  stack: { guesses: /stack|^name$/i, example: "prod" },
  serve: { guesses: /serve|group/i, example: "[dynamodb.aws.upbound.io]" },
  compose: { guesses: /compos|claim/i, example: "true" },
  providerConfigs: { guesses: /provider|profiles/i, example: "{ NAME: PROFILE }" },
  exclude: { guesses: /exclu|ignore|skip/i, example: "[charts/]" },
  approvals: { guesses: /approv|consent/i, example: '{ ADDRESS: "DIGEST" }' },
};

export function explained({ path, message }: FieldError): FieldError {
  const given = String(path[0]);
  const keys = Object.entries(KEYS);
  if (!message.startsWith("unknown field")) {
    const example = keys.find(([key]) => key === given)?.[1].example;
    // The general wording offers an empty text, which no key here takes.
    const problem = message.replace(/^has no value.*/, "has no value.");
    const isShape = example !== undefined && /^has no value|^expected .* but found (?!.*in quotes)/.test(problem);
    return { path, message: isShape ? `${problem} Write it as ${given}: ${example}` : message };
  }
  if (FLAG_ONLY.test(given))
    return { path, message: "cannot be set here, since a pull request can edit this file. Pass it as a flag." };
  const [meant] = keys.find(([, { guesses }]) => guesses.test(given)) ?? [];
  return { path, message: meant ? `unknown field. Did you mean "${meant}"?` : message };
}
