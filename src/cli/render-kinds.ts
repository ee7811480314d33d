import { describeField, type FieldSummary, type KindSummary, TEST_SUITES } from "../kinds/catalogue/summary.ts";
import { columns, type Line } from "./terminal.ts";

function section(title: string, rows: readonly (readonly string[])[]): Line[] {
  return rows.length > 0 ? ["", { text: title, style: "bold" }, ...columns(rows, "  ")] : [];
}

const topLevel = (fields: readonly FieldSummary[]): number => fields.filter(({ path }) => !path.includes(".")).length;
const hasRunOnAws = ({ testedBy }: KindSummary): boolean => testedBy.includes("aws");

/** One line for each kind. */
export function kindListLines(kinds: readonly KindSummary[]): Line[] {
  const rows = kinds.map(({ name, backEnd, fields, outputs, testedBy }) => [
    name,
    backEnd,
    String(topLevel(fields)),
    outputs ? String(topLevel(outputs)) : "-",
    testedBy.join(", ") || "-",
  ]);
  const suites = new Set<string>(kinds.flatMap(({ testedBy }) => testedBy));
  return [
    ...columns([["KIND", "BACK END", "FIELDS", "OUTPUTS", "TESTED BY"], ...rows]),
    "",
    ...columns(Object.entries(TEST_SUITES).filter(([suite]) => suites.has(suite))),
    "",
    ...(kinds.some(hasRunOnAws) ? [] : ["No built-in kind has been tested against AWS itself."]),
    "To see a kind's fields and outputs: evenkeel kinds KIND",
  ];
}

function testingLines(kind: KindSummary): Line[] {
  if (kind.backEnd === "plugin") return ["", "evenkeel's own tests do not cover a plugin."];
  const suites = kind.testedBy.map((suite) => [suite, TEST_SUITES[suite]]);
  return [
    ...section("Tested by", suites),
    ...(hasRunOnAws(kind) ? [] : ["  It has not been tested against AWS itself."]),
  ];
}

export function kindLines(kind: KindSummary): Line[] {
  const { name, description, backEnd, versions, fields, outputs, connectionDetails } = kind;
  const rowOf = (field: FieldSummary): string[] => [field.path, field.type, describeField(field)];
  return [
    { text: name, style: "bold" },
    ...(description ? [description] : []),
    `Back end: ${backEnd}`,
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
