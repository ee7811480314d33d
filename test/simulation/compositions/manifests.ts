// The definitions, Compositions and claims that the user has in the files.
import { DATABASE } from "../../support/cloud-control.ts";
import { claimsIn, noteOf, type Template, templatesOf } from "./model.ts";
import { type Claim, type ClaimName, type Composition, type Files, PARTS } from "./scenario.ts";
import { KEY, REGION } from "./world.ts";

export const FUNCTION = "function-scripted";
const CROSSPLANE = "apiextensions.crossplane.io/v1";
const REQUIRED = { fromFieldPath: "Required" };
const OUTPUTS = { table: "arn", database: "properties.Arn", key: "properties.Id" };

const texts = (names: readonly string[]) => Object.fromEntries(names.map((name) => [name, { type: "string" }]));
const object = (properties: object) => ({ type: "object", properties });

function definitionOf(kind: string, hasClaims: boolean) {
  const plural = `${kind.toLowerCase()}s`;
  const spec = object({ ...texts(["owner", "note"]), values: object(texts(PARTS)) });
  const schema = { openAPIV3Schema: object({ spec, status: object(texts(PARTS)) }) };
  return {
    apiVersion: CROSSPLANE,
    kind: "CompositeResourceDefinition",
    metadata: { name: `x${plural}.example.org` },
    spec: {
      group: "example.org",
      names: { kind: `X${kind}`, plural: `x${plural}` },
      ...(hasClaims && { claimNames: { kind, plural } }),
      versions: [{ name: "v1", served: true, referenceable: true, schema }],
    },
  };
}

export const keyOf = ({ part, renamed }: Pick<Template, "part" | "renamed">, moved: Files["moved"]) =>
  `${part}${renamed ? "2" : ""}${moved.includes(part) ? "-moved" : ""}`;

export const claimAt = (claim: ClaimName, moved: Files["moved"]) => ({
  name: `${claim === "namesake" ? "orders" : claim}${moved.includes(claim) ? "-moved" : ""}`,
  namespace: claim === "namesake" ? "depot" : "shop",
});

/** `slot` names the claim and the resource. The members that are left undefined are for patches to fill. */
export function resourceOf({ kind, shape }: Template, slot?: string, from?: string) {
  if (kind === "table") {
    const keys = { hashKey: shape, attribute: [{ name: shape, type: "S" }] };
    const forProvider = { region: REGION, ...keys, billingMode: "PAY_PER_REQUEST", tags: { slot, from } };
    return { apiVersion: "dynamodb.aws.upbound.io/v1beta2", kind: "Table", spec: { forProvider } };
  }
  const own = kind === "database" ? { Name: slot, Engine: shape } : { Slot: slot };
  const { typeName } = kind === "database" ? DATABASE : KEY;
  const forProvider = { region: REGION, typeName, desiredState: { ...own, From: from } };
  return { apiVersion: "cloudcontrol.evenkeel.dev/v1beta1", kind: "Resource", spec: { forProvider } };
}

function fieldsOf({ kind }: Template) {
  const slot = kind === "database" ? "Name" : "Slot";
  const fields = kind === "table" ? ["tags.slot", "tags.from", "tags.note"] : [slot, "From", "Note"];
  return fields.map((field) => `spec.forProvider.${kind === "table" ? "" : "desiredState."}${field}`);
}

const copy = (fromFieldPath: string, toFieldPath: string, more: object = {}) => ({
  fromFieldPath,
  toFieldPath,
  ...more,
});
const publish = (from: string, part: string) => copy(from, `status.${part}`, { type: "ToCompositeFieldPath" });

function patched(template: Template, moved: Files["moved"]) {
  const { part, kind, label, nested, source, required, note } = template;
  const [slotField, fromField, noteField] = fieldsOf(template);
  const format = { type: "string", string: { type: "Format", fmt: `%s.${label}` } };
  const notePatches = {
    optional: {},
    required: { policy: REQUIRED },
    map: { transforms: [{ type: "map", map: { x: "x", y: "y" } }] },
  };
  const patches = [
    copy("spec.owner", slotField, { transforms: [format] }),
    publish(`status.atProvider.${OUTPUTS[kind]}`, part),
    // It comes first, since no patch runs after a required one that has no value.
    note && copy("spec.note", noteField, notePatches[note]),
    source && copy(`${nested ? "spec.values" : "status"}.${source}`, fromField, required ? { policy: REQUIRED } : {}),
  ];
  return { name: keyOf(template, moved), base: resourceOf(template), patches: patches.filter(Boolean) };
}

/** The nested composite resource. Each value goes up to its parent's status, and comes down in its spec. */
function innerOf(name: string, templates: Template[]) {
  const base = { apiVersion: "example.org/v1", kind: "XInner", spec: { compositionRef: { name } } };
  const sources = new Set(templates.flatMap(({ source }) => source ?? []));
  const patches = [
    ...["spec.owner", "spec.note"].map((field) => copy(field, field)),
    ...[...sources].map((source) => copy(`status.${source}`, `spec.values.${source}`)),
    ...templates.map(({ part }) => publish(`status.${part}`, part)),
  ];
  return { name: "inner", base, patches };
}

function compositionsOf(name: string, settings: Composition, moved: Files["moved"]) {
  const { mode = "pipeline", reversed } = settings;
  const compose = (own: string, kind: string, templates: Template[], more: object[]) => {
    const listed = [...templates.filter(({ byFunction }) => !byFunction).map((one) => patched(one, moved)), ...more];
    const resources = reversed ? listed.toReversed() : listed;
    const scripted = templates
      .filter(({ byFunction }) => byFunction)
      .map((one) => ({ ...one, key: keyOf(one, moved) }));
    const pipeline = [
      resources.length > 0 && {
        step: "patch",
        functionRef: { name: "function-patch-and-transform" },
        input: { apiVersion: "pt.fn.crossplane.io/v1beta1", kind: "Resources", resources },
      },
      scripted.length > 0 && {
        step: "script",
        functionRef: { name: FUNCTION },
        input: { apiVersion: "example.org/v1", kind: "Script", templates: scripted },
      },
      { step: "ready", functionRef: { name: "function-auto-ready" } },
    ];
    const steps =
      mode === "legacy" && resources.length > 0
        ? { resources }
        : { mode: "Pipeline", pipeline: pipeline.filter(Boolean) };
    const spec = { compositeTypeRef: { apiVersion: "example.org/v1", kind }, ...steps };
    return { apiVersion: CROSSPLANE, kind: "Composition", metadata: { name: own }, spec };
  };
  const [outer, inner] = [false, true].map((is) => templatesOf(settings).filter(({ nested }) => nested === is));
  if (inner.length === 0) return [compose(name, "XStore", outer, [])];
  return [
    compose(name, "XStore", outer, [innerOf(`${name}-inner`, inner)]),
    compose(`${name}-inner`, "XInner", inner, []),
  ];
}

function claimOf(claim: ClaimName, settings: Claim, moved: Files["moved"]) {
  const { composition = "main", hasUid, paused } = settings;
  const annotations = {
    "evenkeel.dev/uid": hasUid ? `3f2b8c1e-7a54-4d09-9b6e-52c0a1d4e8f${claim.length}` : undefined,
    "crossplane.io/paused": paused ? "true" : undefined,
  };
  return {
    apiVersion: "example.org/v1",
    kind: "Store",
    metadata: { ...claimAt(claim, moved), annotations },
    spec: { owner: claim, note: noteOf(settings), compositionRef: { name: composition } },
  };
}

export function manifestsOf(files: Files): object[] {
  const used = new Set(claimsIn(files).map(([, { composition = "main" }]) => composition));
  const all = [
    definitionOf("Store", true),
    definitionOf("Inner", false),
    ...[...used].flatMap((name) => compositionsOf(name, files.compositions[name], files.moved)),
    ...claimsIn(files).map(([claim, settings]) => claimOf(claim, settings, files.moved)),
  ];
  return JSON.parse(JSON.stringify(all));
}
