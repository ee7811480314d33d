import { distance } from "fastest-levenshtein";
import { pluginDefinitionsOf } from "../kinds/custom/definition.ts";
import type { Calls } from "../kinds/definition.ts";
import { CALLS } from "../kinds/generated/calls.ts";
import { closestTo } from "../model/suggest.ts";
import { UserError } from "../model/user-error.ts";
import type { CustomKind } from "../program/custom-kind.ts";
import type { Settings } from "./settings.ts";

/** An action that is this near to a known one is taken for a misspelling of it. */
const MISSPELLING = 2;

function neverCalled(name: string, meant: string | undefined, otherwise: string): UserError {
  return new UserError(
    `--rate-limit names "${name}", which evenkeel never calls. ${meant ? `Did you mean "${meant}"?` : otherwise}`,
  );
}

/** No list has the actions that the AWS provider calls, so in its services only a likely misspelling is refused. */
export async function checkRateLimits({ rateLimit = [] }: Settings, custom: readonly CustomKind[]): Promise<void> {
  const calls: Calls = Object.assign({}, CALLS, ...pluginDefinitionsOf(custom).map((plugin) => plugin.calls));
  const own = new Map(Object.entries(calls));
  for (const { service, action } of rateLimit) {
    const actions = own.get(service) ?? [];
    if (own.has(service) && (action === undefined || actions.includes(action))) continue;
    const { SIGNING_NAMES } = await import("../kinds/provider/services.ts");
    const isProviders = SIGNING_NAMES.includes(service);
    if (!isProviders && !own.has(service)) {
      const choices = `It calls ${[...own.keys()].join(", ")}, and through the AWS provider any service by its signing name, such as ec2 or logs.`;
      throw neverCalled(service, closestTo(service, [...own.keys(), ...SIGNING_NAMES]), choices);
    }
    if (action === undefined) continue;
    const meant = closestTo(action, actions);
    if (!isProviders || (meant !== undefined && distance(action.toLowerCase(), meant.toLowerCase()) <= MISSPELLING))
      throw neverCalled(action, meant, `It calls ${actions.join(", ")}.`);
  }
}
