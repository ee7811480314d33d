import { describeField, type FieldSummary, type KindSummary, TEST_SUITES } from "../../kinds/catalogue/summary.ts";
import { CLUSTER_AUTH } from "../../manifests/opt-in.ts";
import { append } from "../../model/collections.ts";
import { columns, type Line } from "../terminal.ts";

/** Programs depend on these names. */
export interface ProviderKindListing extends Pick<KindSummary, "name" | "testedBy"> {
  readonly apiVersions: readonly string[];
}

const SEE_ONE = "To see a kind's fields and outputs: evenkeel kinds KIND";
const UNTESTED = "only its fields have been checked, against Crossplane's CRD and the provider's schema";

function section(title: string, rows: readonly (readonly string[])[]): Line[] {
  return rows.length > 0 ? ["", { text: title, style: "bold" }, ...columns(rows, "  ")] : [];
}

const topLevel = (fields: readonly FieldSummary[]): number => fields.filter(({ path }) => !path.includes(".")).length;
const countsOf = ({ fields, outputs }: KindSummary): string[] => [
  String(topLevel(fields)),
  outputs ? String(topLevel(outputs)) : "-",
];
const hasRunOnAws = ({ testedBy }: KindSummary): boolean => testedBy.includes("aws");

function suiteRows(kinds: readonly Pick<KindSummary, "testedBy">[]): string[][] {
  const suites = new Set<string>(kinds.flatMap(({ testedBy }) => testedBy));
  return Object.entries(TEST_SUITES).filter(([suite]) => suites.has(suite));
}

/** There are a thousand of them, so each service has one line. A star stands for each suite that a kind has passed. */
function serviceLines(kinds: readonly ProviderKindListing[]): Line[] {
  const services = new Map<string, string[]>();
  for (const { name, testedBy } of kinds) {
    const [service = "", kind] = name.split(".");
    append(services, service, kind + "*".repeat(testedBy.length));
  }
  const title = `${kinds.length} kinds of Crossplane's AWS provider, which terraform-provider-aws implements and --serve turns on`;
  const legend = [
    ["*", TEST_SUITES["moto-life-cycle"]],
    ["**", `the same, and ${TEST_SUITES["moto-kills"]}`],
    ["no star", `${UNTESTED}; a few are refused`],
  ];
  const rows = [...services].map(([service, names]) => [service, names.join(" ")]);
  return [...section(title, rows), "", ...columns(legend)];
}

export function kindListLines(kinds: readonly KindSummary[], providerKinds: readonly ProviderKindListing[]): Line[] {
  const rows = kinds.map((kind) => [kind.name, kind.backEnd, ...countsOf(kind), kind.testedBy.join(", ") || "-"]);
  return [
    ...columns([["KIND", "BACK END", "FIELDS", "OUTPUTS", "TESTED BY"], ...rows]),
    "",
    ...columns(suiteRows(kinds)),
    ...serviceLines(providerKinds),
    "",
    ...(kinds.some(hasRunOnAws) ? [] : ["No built-in kind has been tested against AWS itself."]),
    SEE_ONE,
  ];
}

function providerListLines(kinds: readonly KindSummary[]): Line[] {
  const unserved = ({ name }: KindSummary): string[] => ["-", "-", name === CLUSTER_AUTH ? "skipped" : "refused"];
  const rows = kinds.map((kind) => [
    kind.name,
    kind.terraformType ?? "-",
    ...(kind.refusal === undefined ? [...countsOf(kind), kind.testedBy.join(", ") || "-"] : unserved(kind)),
  ]);
  return [
    ...columns([["KIND", "TERRAFORM TYPE", "FIELDS", "OUTPUTS", "TESTED BY"], ...rows]),
    "",
    ...columns([...suiteRows(kinds), ["-", UNTESTED]]),
    "",
    SEE_ONE,
  ];
}

/** A pattern may match hundreds of provider-backed kinds, so several of them get a line each. */
export function matchLines(kinds: readonly KindSummary[], providerKinds: readonly KindSummary[]): Line[] {
  const others = providerKinds.length > 1 ? [providerListLines(providerKinds)] : providerKinds.map(kindLines);
  return [...kinds.map(kindLines), ...others].flatMap((lines, at) => (at > 0 ? ["", ...lines] : lines));
}

function testingLines(kind: KindSummary): Line[] {
  if (kind.backEnd === "plugin") return ["", "evenkeel's own tests do not cover a plugin."];
  const suites = kind.testedBy.map((suite) => [suite, TEST_SUITES[suite]]);
  return [
    ...section("Tested by", suites.length > 0 ? suites : [["nothing", UNTESTED]]),
    ...(hasRunOnAws(kind) ? [] : ["  It has not been tested against AWS itself."]),
  ];
}

function kindLines(kind: KindSummary): Line[] {
  const { name, description, backEnd, versions, fields, outputs, connectionDetails } = kind;
  if (kind.refusal !== undefined) return [{ text: name, style: "bold" }, `evenkeel cannot serve it: ${kind.refusal}.`];
  const rowOf = (field: FieldSummary): string[] => [field.path, field.type, describeField(field)];
  return [
    { text: name, style: "bold" },
    ...(description ? [description] : []),
    `Back end: ${backEnd}`,
    ...(kind.terraformType === undefined ? [] : [`To serve it, pass --serve ${name}, or name its API group.`]),
    ...testingLines(kind),
    ...section(
      "Versions",
      versions.map((version) => [version.apiVersion, version.kind, version.scope]),
    ),
    ...section(`Fields of spec.forProvider, in ${versions[0]?.apiVersion}`, fields.map(rowOf)),
    ...(outputs ? section("Outputs, in status.atProvider", outputs.map(rowOf)) : ["", "A plugin declares no outputs."]),
    ...section("Connection details", Object.entries(connectionDetails)),
  ];
}
