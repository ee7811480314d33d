import { SILENT } from "../../manifests/diagnostic.ts";
import { isSecretSlot, templatesIn } from "../../manifests/templates.ts";
import { cached } from "../../model/collections.ts";
import { type JsonObject, mappingIn } from "../../model/json.ts";

/** Says which Secrets the printed manifests read, with a command that creates each. */
export function neededSecretLines(manifests: readonly JsonObject[]): string[] {
  const needed = new Map<string, Set<string>>();
  for (const manifest of manifests) {
    const { namespace } = mappingIn(manifest, "metadata");
    const slots = templatesIn(manifest, true, SILENT).flatMap(({ parts }) => parts.filter(isSecretSlot));
    for (const { name, key } of slots)
      cached(needed, namespace === undefined ? name : `${name} -n ${namespace}`, () => new Set()).add(key);
  }
  if (needed.size === 0) return [];
  const commands = [...needed].map(
    ([secret, keys]) =>
      `  kubectl create secret generic ${secret} ${[...keys].map((key) => `--from-file=${key}=FILE`).join(" ")}`,
  );
  return ["The secrets are not printed. Each object waits until its Secret is in its namespace:", ...commands];
}
