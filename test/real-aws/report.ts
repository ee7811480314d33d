import { readFileSync } from "node:fs";
import type { Finding } from "./probe.ts";
import { NOT_PROBED, PROBES } from "./probes/index.ts";

export type Verdict = Finding["verdict"];

const LABELS: Readonly<Record<Verdict, string>> = { held: "held", broken: "DID NOT HOLD", unchecked: "NOT FINISHED" };
const RULE_HEADING = /^### ((?:[A-Z]\d+(?:, )?)+): (.+)$/gm;

/** Each rule's subject, from the page that defines the rules, so that one with no probe is still reported. */
function documentedRules(): Map<string, string> {
  const page = readFileSync(new URL("../../docs/reference/sandbox-rules.md", import.meta.url), "utf8");
  const headings = [...page.matchAll(RULE_HEADING)];
  return new Map(headings.flatMap(([, rules = "", subject = ""]) => rules.split(", ").map((rule) => [rule, subject])));
}

/** The worst of them. */
export function verdictOf(findings: readonly Finding[]): Verdict {
  return (["broken", "unchecked"] as const).find((it) => findings.some(({ verdict }) => verdict === it)) ?? "held";
}

function detailsOf(finding: Finding): string[] {
  if (finding.verdict === "held") return [];
  if (finding.verdict === "unchecked") return [`      ${finding.claim}: ${finding.reason}`];
  return [`      ${finding.claim}`, `        expected: ${finding.expected}`, `        seen:     ${finding.seen}`];
}

function entry(title: string, findings: readonly Finding[]): string[] {
  const held = findings.filter(({ verdict }) => verdict === "held").length;
  const made = findings.filter(({ verdict }) => verdict !== "unchecked").length;
  const line = `  ${title.padEnd(30)} ${LABELS[verdictOf(findings)]} (${held} of ${made} checks)`;
  return [line, ...findings.flatMap(detailsOf)];
}

function whyNotProbed(rule: string): string {
  if (PROBES.some(({ rules }) => rules.includes(rule))) return "left out by --only";
  return NOT_PROBED[rule] ?? (rule.startsWith("O") ? "the suite never calls Organizations" : "it has no probe");
}

export function reportRules(findings: readonly Finding[]): string[] {
  const subjects = documentedRules();
  const named = [...subjects.keys(), ...Object.keys(NOT_PROBED), ...PROBES.flatMap(({ rules }) => rules)];
  const rules = [...new Set([...named, ...findings.map(({ rule }) => rule)])];
  const lines = ["Rules"];
  const counts = { held: 0, broken: 0, unchecked: 0 };
  const skipped = new Map<string, string[]>();
  for (const rule of rules.sort((a, b) => a.localeCompare(b, "en", { numeric: true }))) {
    const own = findings.filter((finding) => finding.rule === rule);
    if (own.length === 0) {
      skipped.set(whyNotProbed(rule), [...(skipped.get(whyNotProbed(rule)) ?? []), rule]);
      continue;
    }
    counts[verdictOf(own)]++;
    lines.push(...entry(`${rule.padEnd(4)}${subjects.get(rule) ?? ""}`, own));
  }
  return [
    ...lines,
    "Not checked",
    ...[...skipped].map(([reason, names]) => `  ${names.join(", ")}: ${reason}`),
    `${counts.held} rules held, ${counts.broken} did not, ${counts.unchecked} were not finished, and ${[...skipped.values()].flat().length} were not checked.`,
  ];
}

export function reportScenarios(findings: readonly Finding[]): string[] {
  const names = [...new Set(findings.map(({ rule }) => rule))].sort();
  return [
    "Scenarios",
    ...names.flatMap((name) =>
      entry(
        name,
        findings.filter(({ rule }) => rule === name),
      ),
    ),
  ];
}
