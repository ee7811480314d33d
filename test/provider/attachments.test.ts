import { expect, it } from "vitest";
import { camelCase } from "../../src/kinds/provider/compare/fields.ts";
import { ATTACHMENTS } from "../../src/kinds/provider/types/attachments.ts";
import { object, readObjects } from "./support/catalogue.ts";

it.for(ATTACHMENTS)("$kind adds to a list that $holderKind can make exclusive", async (attachment) => {
  const { kind, holder, holderKind, list, member } = attachment;
  const spec = { managementPolicies: ["Observe", "Update"] };
  const annotations = { "evenkeel.dev/exclusive": list, "crossplane.io/external-name": "outer" };
  const place = kind.startsWith("route53.") ? { region: undefined } : {};
  // A RolePolicy takes its name from its object.
  const fields = { [camelCase(holder)]: "Outer", ...(member !== "name" && { [camelCase(member)]: "inner" }) };
  const { resource } = await readObjects([
    object(holderKind, "outer", place, { spec, metadata: { annotations } }),
    object(kind, "inner", { ...place, ...fields }, { spec }),
  ]);
  expect(resource("outer").exclusivePaths).toEqual([list]);
  expect(resource("inner").spec.arguments[member]).toBe("inner");
  expect(resource("inner").links.addsTo).toEqual([`members/${holderKind}/${list}/outer`]);
});
