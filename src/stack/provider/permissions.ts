// What `iam-policy` can say of provider-backed kinds. No list has the actions that the provider calls.

import { providerFactsOf } from "../../kinds/catalogue/provider-facts.ts";
import type { Resource } from "../../model/resource.ts";

/** For people. Empty if there are no such kinds. */
export async function providerPermissionLines(resources: readonly Resource[], readOnly = false): Promise<string[]> {
  const facts = [...(await providerFactsOf(resources)).values()];
  if (facts.length === 0) return [];
  const [{ rulesOf }, { signingNameOf }] = await Promise.all([
    import("../../kinds/provider/types/registry.ts"),
    import("../../kinds/provider/services.ts"),
  ]);
  const creating = new Set(resources.filter(({ policies }) => policies.create && !readOnly).map(({ kind }) => kind));
  const lines = facts.map(({ name, typeName }) => {
    const { createAction } = rulesOf(typeName);
    const prefix = createAction?.split(":")[0] ?? signingNameOf(name.slice(0, name.indexOf(".")));
    const known = createAction && creating.has(name) ? `, among them ${createAction}` : "";
    return `  ${name} (${typeName}): ${prefix === undefined ? "its service's" : `${prefix}:`} actions${known}`;
  });
  return [
    `warning: this policy is incomplete. evenkeel cannot know what terraform-provider-aws calls to ${readOnly ? "read" : "read and write"} these kinds:`,
    ...lines.sort(),
    `Add those actions yourself. Some kinds also need ${readOnly ? "" : "iam:PassRole, or "}other services' actions.`,
  ];
}
