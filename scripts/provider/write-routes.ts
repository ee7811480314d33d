// Writes what the proxy needs to name the action of a request, from the API models that botocore ships.
// Usage: jiti scripts/provider/write-routes.ts PATH/TO/botocore/data

import { type Model, modelsIn } from "./api-models.ts";
import { writeTable } from "./table-file.ts";

const OUTPUT = "src/kinds/provider/generated";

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

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Give the path of botocore's data folder.");
const models = modelsIn(folder);
/** As the Go SDK names the service in its user agent. */
const packageOf = ({ metadata }: Model): string => metadata.serviceId.toLowerCase().replace(/[^a-z0-9]/g, "");
writeTable(
  `${OUTPUT}/services.json`,
  models.map((model) => [
    packageOf(model),
    [model.metadata.serviceId, model.metadata.signingName ?? model.metadata.endpointPrefix],
  ]),
);
writeTable(
  `${OUTPUT}/routes.json`,
  models
    .filter(({ metadata }) => metadata.protocol.startsWith("rest"))
    .map((model) => [packageOf(model), routesOf(model)]),
);
