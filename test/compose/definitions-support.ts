import { CompositionRegistry } from "../../src/compose/definitions/registry.ts";
import { formatPath } from "../../src/manifests/diagnostic.ts";
import { parseDocuments } from "../../src/manifests/documents.ts";

export const API_VERSION = "example.org/v1";
export const TEXT = { type: "string" };
export const mapping = (properties, more = {}) => ({ type: "object", properties, ...more });

export function version(name, spec, more = {}, status = mapping({})) {
  return { name, served: true, referenceable: true, schema: { openAPIV3Schema: mapping({ spec, status }) }, ...more };
}

export function xrd(spec = mapping({}), more = {}, apiVersion = "v1") {
  return {
    apiVersion: `apiextensions.crossplane.io/${apiVersion}`,
    kind: "CompositeResourceDefinition",
    metadata: { name: "xstores.example.org" },
    spec: {
      group: "example.org",
      names: { kind: "XStore", plural: "xstores" },
      ...(apiVersion === "v1" && { claimNames: { kind: "Store", plural: "stores" } }),
      versions: [version("v1", spec)],
      ...more,
    },
  };
}

export function composition(name, labels = {}, spec = {}) {
  return {
    apiVersion: "apiextensions.crossplane.io/v1",
    kind: "Composition",
    metadata: { name, labels },
    spec: { compositeTypeRef: { apiVersion: API_VERSION, kind: "XStore" }, pipeline: [{ step: "a" }], ...spec },
  };
}

export function recorder() {
  const messages = [];
  const add = (severity) => (path, message) => messages.push(`${severity}: ${formatPath(path)}: ${message}`);
  return { messages, report: { error: add("error"), warn: add("warning") } };
}

export function load(...objects) {
  const { documents } = parseDocuments({ file: "a.yaml", text: objects.map((o) => JSON.stringify(o)).join("\n---\n") });
  const { messages, report } = recorder();
  const registry = new CompositionRegistry(documents, () => report);
  return {
    registry,
    messages,
    definition: registry.recognise({ apiVersion: API_VERSION, kind: "XStore" })?.definition,
  };
}
