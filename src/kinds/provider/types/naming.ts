// Derives a type's key, locator and external name from its facts.

import type { JsonObject } from "../../../model/json.ts";
import { isKnown } from "../../../model/values.ts";
import type { CreateFacts, IrregularRules, NamingFacts } from "./facts.ts";
import type { TypeRules } from "./rules.ts";
import { argumentsOf, render, type Template, textIn } from "./templates.ts";

type Naming = Pick<TypeRules, "nameArgument" | "completeArguments" | "keyOf" | "locate" | "externalNameOf">;

interface Composition {
  readonly id?: Template;
  /** The arguments that it cannot do without, and the others that it has. */
  readonly required: readonly string[];
  readonly optional: readonly string[];
}

/** The key of a setting that an account has once, or once in each region. */
export const SINGLETON = "of the account";

/** A read fills these in, or they only confirm an owner, so they are no part of a key. */
const IMPLIED = /^((aws_|source_)?account(_id)?|catalog_id|expected_bucket_owner)$/;

const ifComposed = (id: string | undefined): string | undefined => (/[<?]/.test(id ?? "") ? undefined : id);

function compositionOf(template: Template | null | undefined): Composition | undefined {
  if (template === undefined) return undefined;
  if (typeof template !== "string") return { id: template ?? undefined, required: [], optional: [] };
  const required = argumentsOf(template.replace(/\[.*?]/g, ""));
  return { id: template, required, optional: argumentsOf(template).filter((path) => !required.includes(path)) };
}

/** With some optional parts and not others, the probe has not shown what the id is. */
function probedComposition({ id, fullId, defaults }: CreateFacts): Composition | undefined {
  const [least, full] = [ifComposed(id), ifComposed(fullId)];
  if (full === undefined) return compositionOf(least);
  const required = argumentsOf(least ?? full).filter((path) => defaults?.[path] === undefined);
  const optional = argumentsOf(full).filter((path) => !required.includes(path));
  const isPlain = (values: JsonObject): boolean => optional.every((path) => textIn(values, path) === undefined);
  return {
    id: (values) => render(least !== undefined && isPlain(values) ? least : full, { ...defaults, ...values }),
    required,
    optional,
  };
}

function keyTemplateOf({ required, optional }: Composition, readBy: readonly string[]): Template {
  const own = [...required, ...optional];
  const paths = [...new Set([...readBy.filter((path) => !own.includes(path)), ...own])];
  const parts = paths.filter((path) => required.includes(path) || !IMPLIED.test(path));
  return (values) =>
    required.every((path) => textIn(values, path) !== undefined)
      ? parts.flatMap((path) => textIn(values, path) ?? []).join("/") || SINGLETON
      : undefined;
}

/** The provider's own way to compose an id comes before Crossplane's, which is out of date for a few types. */
export function namingOf(facts: NamingFacts, create: CreateFacts, irregular: IrregularRules): Naming {
  const { nameArgument, attribute = "id", externalName: nameTemplate } = { ...facts, ...irregular };
  const upstreamId = nameArgument === undefined ? facts.id : facts.id?.replace("{@name}", `{${nameArgument}}`);
  /** For an id of which AWS chooses the last part, which is the external name. */
  const idWithName = irregular.id === undefined && upstreamId?.endsWith("{@name}") ? upstreamId : undefined;
  const composition =
    compositionOf(irregular.id) ?? probedComposition(create) ?? compositionOf(idWithName ? undefined : upstreamId);
  const key = irregular.key ?? (composition?.id && keyTemplateOf(composition, create.readBy ?? []));
  const defaults = { ...create.defaults, ...irregular.defaults };
  const withoutDefaults = (values: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== defaults[name]));
  const keyOf = (values: JsonObject): string | undefined => render(key, withoutDefaults(values));

  return {
    nameArgument,
    completeArguments: (declared, { externalName, objectName }) =>
      nameArgument === undefined ? declared : { ...declared, [nameArgument]: externalName ?? objectName },
    keyOf,
    // The arguments come before the external name, since they say what a create would write.
    locate: (declared, externalName, { partition, account, region }) => {
      const values = { ...withoutDefaults(declared), "@partition": partition, "@account": account, "@region": region };
      const name = keyOf(declared);
      if (!isKnown(name)) return { [attribute]: name };
      if (name !== undefined && !composition?.id) return irregular.lookupOf ? undefined : {};
      const id =
        (name === undefined ? undefined : render(composition?.id, values)) ??
        (idWithName ? render(idWithName, { ...values, "@name": externalName }) : externalName);
      return id === undefined ? undefined : { [attribute]: id };
    },
    externalNameOf: (state) => {
      const id = textIn(state, attribute) ?? "";
      const separator = idWithName?.at(-"{@name}".length - 1);
      return (
        render(nameTemplate ?? (nameArgument && `{${nameArgument}}`), state) ??
        (separator === undefined ? id : id.slice(id.lastIndexOf(separator) + 1))
      );
    },
  };
}
