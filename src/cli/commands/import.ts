import { catalogueFor, loadDefinitions } from "../../kinds/catalogue/on-demand.ts";
import { IMPORTERS } from "../../kinds/generated/importers.ts";
import type { ImportSource } from "../../kinds/shared/import/context.ts";
import { manifestsOf } from "../../kinds/shared/import/manifests.ts";
import type { KindNames } from "../../manifests/catalogue.ts";
import { ConfigSources } from "../../manifests/config-sources.ts";
import { isNamedBy } from "../../manifests/opt-in.ts";
import type { JsonObject } from "../../model/json.ts";
import { groupOf } from "../../model/resource.ts";
import { recordsIn } from "../../model/store.ts";
import { closestTo } from "../../model/suggest.ts";
import { count, shellQuoted } from "../../model/text.ts";
import { UserError } from "../../model/user-error.ts";
import { IMPORT_CHOICES } from "../import/choices.ts";
import { checkNewFile, validationErrorsIn, writeNewFile, yamlOf } from "../import/output.ts";
import { readLive } from "../import/read-live.ts";
import { withoutSensitive } from "../import/sensitive.ts";
import { EXIT, type ImportOptions } from "../options.ts";
import { locationLines } from "../render/plan.ts";
import { reading } from "../session.ts";
import { type Line, printJson, printLog, warningLines } from "../terminal.ts";

async function refuseProviderBacked(what: string): Promise<void> {
  const { PROVIDER_KINDS } = await import("../../kinds/provider/catalogue/kinds.ts");
  const words = [what, what.replace(/s$/, "")].map((word) => word.toLowerCase());
  const isNamed = ({ name, kind, apiVersions }: KindNames): boolean =>
    words.includes(kind.toLowerCase()) ||
    apiVersions.some((apiVersion) => isNamedBy(words, { name, group: groupOf(apiVersion) }));
  if (what.includes("*") || !PROVIDER_KINDS.some(isNamed)) return;
  throw new UserError(
    `Cannot import "${what}": evenkeel writes no manifests for provider-backed kinds.\n` +
      `Write one with the annotation crossplane.io/external-name, and apply it with --adopt. Or give ${IMPORT_CHOICES}.`,
  );
}

async function sourceOf(what: string, { listInput }: ImportOptions): Promise<ImportSource> {
  const entry = IMPORTERS.find(({ argument, pattern }) => pattern?.test(what) ?? argument === what);
  const [{ importer } = {}] = await loadDefinitions(({ name }) => name === entry?.name);
  if (!importer) {
    // Other services have a kind named Table too.
    if (!IMPORTERS.some(({ argument }) => argument === `${what.toLowerCase()}s`)) await refuseProviderBacked(what);
    const meant = closestTo(
      what,
      IMPORTERS.flatMap(({ argument, pattern }) => (pattern ? [] : argument)),
    );
    throw new UserError(`Cannot import "${what}". ${meant ? `Did you mean "${meant}"?` : `Give ${IMPORT_CHOICES}.`}`);
  }
  if (listInput && !importer.takesListInput) throw new UserError("--list-input is only for a Cloud Control type.");
  return importer.load(what, listInput);
}

function summaryLines(manifests: readonly JsonObject[], options: ImportOptions): Line[] {
  const { output, observeOnly, sandbox, profile } = options;
  const kinds = manifests.map(({ kind }) => kind);
  const counts = [...new Set(kinds)].map((kind) => `${kinds.filter((other) => other === kind).length} ${kind}`);
  // The next command must reach the same account and endpoint. An endpoint's URL may hold a password, so it is not repeated.
  const flags = [
    `-f ${shellQuoted(output ?? "FILE")}`,
    ...(sandbox ? ["--sandbox"] : []),
    ...(profile ? [`--profile ${shellQuoted(profile)}`] : []),
    ...(options.endpointUrl ? ["--endpoint-url URL"] : []),
  ].join(" ");
  return [
    `Wrote ${count(manifests.length, "manifest")}${output ? ` to ${output}` : ""}: ${counts.join(", ")}. Nothing was changed in AWS.`,
    `Check them: evenkeel plan ${flags}`,
    ...(observeOnly ? [] : [`Adopt them: evenkeel apply ${flags} --adopt '*'`]),
  ];
}

export async function importLive(what: string, options: ImportOptions): Promise<number> {
  const { output, name: names = [], tag: tags = [] } = options;
  const source = await sourceOf(what, options);
  if (options.namespace !== undefined && options.dialect === "crossplane")
    throw new UserError(
      "--dialect crossplane has no namespaces. Use --dialect crossplane-v2, or leave --namespace out.",
    );
  if (options.providerConfig)
    throw new UserError("import reads no ProviderConfig, so --provider-config does nothing here. Use --profile.");
  if (output !== undefined) checkNewFile(output);

  return reading(options, new ConfigSources(), async ({ runtime, accounts, store }) => {
    const aws = accounts.of();
    // Looking the region up may ask the instance, and the sandbox opens no connection.
    const region = options.region ?? (options.sandbox ? aws.homeRegion : await aws.configuredRegion());
    const live = await readLive(runtime, aws, source, { region, filter: { names, tags } });
    const records = await recordsIn(store);
    const { location, resources, warnings, ...found } = withoutSensitive(live, records);
    const items = manifestsOf(resources, options);
    const text = yamlOf(items);
    const failures = [...found.failures, ...validationErrorsIn(text, output ?? "output", await catalogueFor(items))];
    if (output !== undefined && items.length > 0) writeNewFile(output, text);
    if (options.json) printJson({ apiVersion: "v1", kind: "List", items, warnings, failures });
    // YAML has its own escapes, and the terminal's would change a value that holds a tab.
    else if (output === undefined) process.stdout.write(text);

    const nothing = failures.length > 0 ? "Nothing was written." : "Found nothing to import, so nothing was written.";
    printLog([
      ...locationLines([location], options.sandbox),
      ...warningLines(warnings.map(({ subject, message }) => `${subject}: ${message}`)),
      ...failures.map(({ subject, message }): Line => ({ text: `error: ${subject}: ${message}`, style: "red" })),
      ...(items.length > 0 ? summaryLines(items, options) : [nothing]),
      ...(failures.length > 0 ? [`The import is incomplete: ${count(failures.length, "error")}.`] : []),
    ]);
    return failures.length > 0 ? EXIT.failed : EXIT.done;
  });
}
