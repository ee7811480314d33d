// Writes what the proxy needs to name the action of a request, from the API models that botocore ships.
// Usage: jiti scripts/provider/write-routes.ts PATH/TO/botocore/data

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

interface Model {
  readonly metadata: { serviceId: string; signingName?: string; endpointPrefix: string; protocol: string };
  readonly operations: Record<string, { http: { method: string; requestUri: string }; deprecated?: boolean }>;
}

const OUTPUT = "src/kinds/provider/generated";

/** The newest version of each service. */
function modelsIn(folder: string): Model[] {
  const services = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return services.map(({ name }) => {
    const version = readdirSync(join(folder, name)).sort().at(-1) ?? "";
    const file = readdirSync(join(folder, name, version)).find((one) => /^service-2\.json(\.gz)?$/.test(one)) ?? "";
    const bytes = readFileSync(join(folder, name, version, file));
    return JSON.parse((file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString());
  });
}

/** Routes with more literal text come first, so that the first match is the right one. */
function routesOf({ operations }: Model): string[] {
  const routes = Object.entries(operations).map(([action, { http, deprecated = false }]) => {
    const uri = http.requestUri.replace(/\{[^}]*?(\+?)\}/g, "{$1}");
    return { line: `${http.method} ${uri} ${action}`, literal: uri.replace(/\{\+?\}/g, "").length, deprecated };
  });
  return routes
    .sort((a, b) => b.literal - a.literal || Number(a.deprecated) - Number(b.deprecated))
    .map(({ line }) => line);
}

function write(name: string, entries: readonly [string, unknown][]): void {
  const lines = entries.map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`).sort();
  writeFileSync(join(OUTPUT, name), `{\n${lines.join(",\n")}\n}\n`);
}

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Give the path of botocore's data folder.");
const models = modelsIn(folder);
/** As the Go SDK names the service in its user agent. */
const packageOf = ({ metadata }: Model): string => metadata.serviceId.toLowerCase().replace(/[^a-z0-9]/g, "");
write(
  "services.json",
  models.map((model) => [
    packageOf(model),
    [model.metadata.serviceId, model.metadata.signingName ?? model.metadata.endpointPrefix],
  ]),
);
write(
  "routes.json",
  models
    .filter(({ metadata }) => metadata.protocol.startsWith("rest"))
    .map((model) => [packageOf(model), routesOf(model)]),
);
