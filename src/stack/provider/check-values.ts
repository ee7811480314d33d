import pLimit from "p-limit";
import { errorOf } from "../../engine/graph/locator.ts";
import { providerFactsOf } from "../../kinds/catalogue/provider-facts.ts";
import { findBinary } from "../../kinds/provider/process/binary.ts";
import type { ProviderSpec } from "../../kinds/provider/spec.ts";
import type { Diagnostic } from "../../manifests/diagnostic.ts";
import type { Loaded } from "../../manifests/load.ts";
import { Failure } from "../../model/failure.ts";
import type { Resource } from "../../model/resource.ts";
import { providerOptionsOf, type Settings } from "../settings.ts";

const AT_ONCE = 8;

interface ValueCheck {
  /** How many resources are provider-backed. */
  readonly count: number;
  /** Undefined if no provider is installed or named. */
  readonly errors?: readonly Diagnostic[];
}

async function check(options: Settings, loaded: Loaded): Promise<ValueCheck> {
  const facts = await providerFactsOf(loaded.resources);
  const backed = loaded.resources.flatMap((resource) => {
    const kind = facts.get(resource.kind);
    return kind ? { kind, resource: resource as Resource<ProviderSpec> } : [];
  });
  const [count, provider] = [backed.length, providerOptionsOf(options)];
  if (count === 0 || (provider.binary === undefined && !(await findBinary(provider).catch(() => undefined))))
    return { count };
  const validator = await (await import("../../kinds/provider/offline-validation.ts")).startValidator(provider);
  const found = pLimit(AT_ONCE).map(backed, async ({ kind, resource }) =>
    (await validator.validate(kind, resource))
      .flatMap(({ path, message, isName }) => loaded.diagnose(resource.address, isName ? "name" : path, message))
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  );
  return { count, errors: (await found.finally(validator.stop)).flat() };
}

/** Has the AWS provider check the values of provider-backed kinds. It is given no secret: the specs have placeholders. */
export function checkValues(options: Settings, loaded: Loaded): Promise<ValueCheck> {
  return check(options, loaded).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    throw errorOf({ ...error.details, message: `Cannot check the manifests' values: ${error.message}.` });
  });
}
