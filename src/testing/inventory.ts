import type { Call, Sandbox } from "../sandbox/index.ts";

const TIMING =
  /rate of control plane|Rate exceeded|tags are being updated|within the previous 15000|Backups are being enabled|another request is already in progress|conflicts with another attempt|can be in progress at a time|Concurrent operation found/;

/** The refusals that a correct client never gets: all but those that timing alone can cause. */
export function illegal(refused: readonly Call[]): string[] {
  return refused
    .filter(({ error }) => !TIMING.test(error?.message ?? "") && error?.code !== "throttled")
    .map((call) => `${call.action}: ${call.error?.message}`);
}

/** Everything that exists in the sandbox, whoever made it, in words that do not depend on the ids that it chose. */
export function everythingIn(sandbox: Sandbox, account?: string): string[] {
  return [
    ...treeOf(sandbox, account),
    ...sandbox
      .cloudResources()
      .map(({ typeName, properties }) => [typeName, properties.Name ?? properties.Zone].filter(Boolean).join(" ")),
    // The default account has its organization from the start.
    ...(account && sandbox.organization(account) ? ["organization"] : []),
    ...sandbox.tables().map(({ description }) => String(description.TableArn)),
    ...sandbox
      .scalableTargets()
      .map(({ region, target }) => `${region} ${target.ResourceId} ${target.ScalableDimension}`),
    ...sandbox.scalingPolicies().map(({ region, policy }) => `${region} ${policy.ResourceId} ${policy.PolicyName}`),
  ].sort();
}

/** The organization in words that do not depend on ids: `account /apps/shop`. Closed accounts are left out. */
export function treeOf(sandbox: Sandbox, manager?: string): string[] {
  const found = sandbox.organization(manager);
  if (!found) return [];
  const pathOf = (id: string): string => {
    const node = [...found.units, ...found.accounts].find((other) => other.id === id);
    return node ? `${pathOf(node.parentId)}/${node.name}` : "";
  };
  return [
    ...found.units.map(({ id }) => `unit ${pathOf(id)}`),
    ...found.accounts.filter(({ state }) => state !== "CLOSED").map(({ id }) => `account ${pathOf(id)}`),
    ...found.policies.flatMap(({ name, targets }) => [
      `policy ${name}`,
      ...targets.map((id) => `attachment ${name} ${pathOf(id) || "/"}`),
    ]),
  ].sort();
}
