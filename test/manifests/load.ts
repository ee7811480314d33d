import { catalogue } from "../../src/kinds/registry.ts";
import { formatDiagnostic } from "../../src/manifests/diagnostic.ts";
import { loadManifests } from "../../src/manifests/load.ts";
import type { Source } from "../../src/manifests/sources.ts";

export const ORDERS = `apiVersion: dynamodb.aws.upbound.io/v1beta2
kind: Table
metadata:
  name: orders
spec:
  forProvider:
    region: eu-west-1
    hashKey: id
    attribute:
      - name: id
        type: N
    billingMode: PAY_PER_REQUEST
`;

export function loadSources(sources: readonly Source[]) {
  const loaded = loadManifests(sources, { catalogue, otherProviderConfigs: "refuse" });
  return {
    ...loaded,
    messages: loaded.diagnostics.map(formatDiagnostic),
    specs: loaded.resources.map(({ spec }) => spec),
  };
}

/** Loads YAML text, or an object, as the file `a.yaml`. */
export function load(input: string | object) {
  return loadSources([{ file: "a.yaml", text: typeof input === "string" ? input : JSON.stringify(input, null, 2) }]);
}
