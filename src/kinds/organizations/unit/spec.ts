import type * as z from "zod";
import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import { fields, text } from "../../../manifests/field-schemas.ts";
import { tagsField } from "../../shared/fields.ts";
import type { MayIgnoreFields } from "../../shared/ignored-fields.ts";
import { declaredTags, readTags, type Tags } from "../../shared/tags.ts";
import { checkName, chosenIdOf, parentFields, parentsOf, requireFields } from "../dialects.ts";
import type { Regional } from "../service.ts";
import { ORGANIZATION_KEY, unitKey } from "../tree.ts";

export interface UnitSpec extends Regional, MayIgnoreFields {
  readonly id?: string;
  readonly name?: string;
  readonly parentId?: string;
  /** Where to look for it, and what to make: the name and the parent, from `initProvider` too. No parent is the root. */
  readonly place: { readonly name?: string; readonly parentId?: string };
  readonly tags: Tags;
}

export const unitFields = fields({
  name: text.describe("Its name, which no sibling may share."),
  ...parentFields,
  tags: tagsField,
});

export type UnitParameters = z.infer<typeof unitFields> & Regional;

export function translateUnit(declaration: Declaration<UnitParameters>): Translation<UnitSpec> {
  const { forProvider, merged, family, report } = declaration;
  requireFields(declaration, family === "evenkeel" ? ["name"] : ["name", "parentId"]);
  const { region, name } = merged;
  checkName(name, report);
  const { declared, initial: parentId } = parentsOf(declaration);
  const tags = readTags(merged.tags, report);
  const identity = { region, id: chosenIdOf(declaration, "unit"), place: { name, parentId } };
  return {
    spec: { ...identity, name: forProvider.name, parentId: declared, tags: declaredTags(tags, forProvider.tags) },
    initial: { ...identity, name, parentId, tags },
    unresolved: [],
    links: { provides: name === undefined ? [] : [unitKey(parentId, name)], after: [ORGANIZATION_KEY] },
  };
}
