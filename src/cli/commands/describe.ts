import { lineageOf } from "../../compose/identity/stored.ts";
import { resolveAddress } from "../../model/address.ts";
import { formatChange } from "../../model/change-text.ts";
import { abridged } from "../../model/collections.ts";
import { formatTime } from "../../model/duration.ts";
import { describeLocation } from "../../model/location.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { describeCall } from "../../model/step.ts";
import { UserError } from "../../model/user-error.ts";
import { recordsByClaim } from "../../stack/compose/claim-records.ts";
import { EXIT, type Options } from "../options.ts";
import { shownState } from "../shown-state.ts";
import { objectOf } from "../stored.ts";
import { columns, type Line, printJson, printResult } from "../terminal.ts";

function section(title: string, lines: readonly string[] = []): Line[] {
  return lines.length === 0 ? [] : ["", { text: `${title}:`, style: "bold" }, ...lines.map((line) => `  ${line}`)];
}

function describeLines(record: ResourceRecord): Line[] {
  const { address, manifest, policies, external, status, history } = record;
  const facts = [
    ["Address:", address],
    ["Declared as:", `${manifest.apiVersion} ${manifest.kind}`],
    ["Composed for:", lineageOf(record)?.claim],
    ["External name:", external?.externalName],
    ["ARN:", status.atProvider?.arn],
    ["Place:", external && describeLocation(external.location)],
    ["On removal:", policies.protect ? "protected" : policies.delete ? "deleted" : "kept"],
    ["Next try:", status.retry?.nextAttemptAt],
  ];
  const conditions = status.conditions.map((c) => [c.type, c.status, c.reason, c.lastTransitionTime, c.message ?? ""]);
  const writes = history.flatMap(({ at, call, summary, changes, error, requestId }) => [
    `${formatTime(at)}  ${describeCall({ call, summary })}`,
    ...(error === undefined
      ? changes.map(formatChange)
      : [`not accepted: ${error}${requestId ? ` (request ${requestId})` : ""}`]
    ).map((detail) => `    ${detail}`),
  ]);
  return [
    ...columns(facts.filter((fact): fact is string[] => typeof fact[1] === "string")),
    ...section("Conditions", columns(conditions)),
    ...section("Differences", status.drift?.map(formatChange)),
    ...section("Notes", status.notes),
    ...section("Fields that evenkeel owns", external?.owned),
    ...section("Recent writes", writes.length > 0 ? writes : ["none"]),
  ];
}

export async function describe(text: string, options: Options): Promise<number> {
  const { records, where } = await shownState(options);
  const known = records.map((record) => record.address);
  const composed = recordsByClaim(records)
    .get(text)
    ?.map(({ address }) => address);
  if (composed) throw new UserError(`${text} is a claim. Describe one of its resources: ${abridged(composed)}.`);
  const address = resolveAddress(text, known, `in ${where}`);
  for (const record of records.filter((candidate) => candidate.address === address)) {
    const writes = record.history.map((write) => ({ ...write, at: formatTime(write.at) }));
    if (options.json) printJson({ address, ...objectOf(record), owned: record.external?.owned ?? [], writes });
    else printResult(describeLines(record));
  }
  return EXIT.done;
}
