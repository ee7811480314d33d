// The provider's own checks of values, which need no credentials and no AWS.

import type { FieldError } from "../../manifests/schema-errors.ts";
import { Failure } from "../../model/failure.ts";
import type { Resource } from "../../model/resource.ts";
import { messageOf } from "../../model/user-error.ts";
import type { Diagnostic } from "../../tfplugin/client.ts";
import { manifestPathOf } from "./compare/changes.ts";
import { describeError } from "./planning/problems.ts";
import { type Started, startProvider } from "./process/aws-provider.ts";
import { type BinaryOptions, unusable } from "./process/binary.ts";
import { textOf } from "./resource-client.ts";
import type { ProviderKindFacts, ProviderSpec } from "./spec.ts";
import { rulesOf } from "./types/registry.ts";

/** Nothing can listen here. */
const NO_WAY_OUT = { HTTPS_PROXY: "http://127.0.0.1:0", HTTP_PROXY: "http://127.0.0.1:0" };
/** How the provider's two frameworks say that something has been left out. */
const INCOMPLETE =
  /Missing|Insufficient|Not enough|must be (specified|configured)|is required|(No|one) attribute (specified|out of)|must contain at least/i;

/** `path` is below `forProvider`. */
export interface ValueError extends FieldError {
  /** True if it is about the argument that the external name sets. */
  readonly isName?: boolean;
}

export interface Validator {
  validate(facts: ProviderKindFacts, resource: Resource<ProviderSpec>): Promise<ValueError[]>;
  stop(): Promise<void>;
}

/** The provider reports a choice among several fields once for each of them. */
function withoutRepeats(errors: readonly Diagnostic[]): Diagnostic[] {
  const distinct = errors.map((error) => {
    const [, choice] = /^"[\w.]+": ((?:only )?one of `.*)/s.exec(error.detail) ?? [];
    return choice === undefined ? error : { ...error, detail: choice, path: error.path.slice(0, -1) };
  });
  return [...new Map(distinct.map((error) => [JSON.stringify(error), error])).values()];
}

async function validate(
  { client, schemas }: Started,
  { typeName, fieldNamesOf }: ProviderKindFacts,
  { initial, policies, unresolved }: Resource<ProviderSpec>,
): Promise<ValueError[]> {
  const type = schemas(typeName)?.type;
  if (!type) throw unusable(`this version of the AWS provider has no ${typeName}`);
  const config = initial.region === undefined ? initial.arguments : { ...initial.arguments, region: initial.region };
  let errors: readonly Diagnostic[];
  try {
    ({ errors } = await client.validate({ typeName, type }, config));
  } catch (error) {
    // A value that does not fit its type is found before the provider is called.
    if (error instanceof TypeError) return [{ path: [], message: error.message }];
    throw new Failure({ class: "transient", message: `the AWS provider did not answer (${messageOf(error)})` });
  }
  const names = fieldNamesOf(initial.apiVersion);
  // A reference that leads to no value leaves a gap too.
  const mayBeIncomplete = !policies.create || unresolved.length > 0;
  return withoutRepeats(errors)
    .filter((error) => !(mayBeIncomplete && INCOMPLETE.test(textOf(error))))
    .map((error) => ({
      path: manifestPathOf(names, error.path),
      message: describeError(names, error),
      isName: error.path.length === 1 && error.path[0] === rulesOf(typeName).nameArgument,
    }));
}

/** It throws a `Failure` if the provider cannot be used. */
export async function startValidator(options: BinaryOptions): Promise<Validator> {
  const started = await startProvider(options, async () => NO_WAY_OUT);
  return { validate: (facts, resource) => validate(started, facts, resource), stop: started.stop };
}
