import { gunzipSync, gzipSync } from "node:zlib";
import type { WorkspaceHost } from "../../kinds/workspace/host.ts";
import { digestOf } from "../../model/json.ts";
import type { KubeObject } from "../kube/objects.ts";
import { checkFormat, FORMAT, FORMAT_KEY, labelOf, SECRET_TYPE } from "./packing.ts";
import type { SecretClient } from "./secret-client.ts";

const LABEL = "evenkeel.dev/kept-state";
const KEY = "terraform.tfstate.gz";
const WHERE = /^the Secret [^/]+\/(evenkeel-kept-\w+)$/;

/** The states of Workspaces that were deleted under Orphan, each in a Secret. */
export function keptStates(secrets: SecretClient): Required<Pick<WorkspaceHost, "keep" | "findKept" | "dropKept">> {
  const whereIs = (name: string): string => `the Secret ${secrets.namespace}/${name}`;
  return {
    keep: async (address, state) => {
      const name = `evenkeel-kept-${digestOf([address, state])}`;
      const metadata = { name, labels: { [LABEL]: labelOf(address) }, annotations: { [FORMAT_KEY]: FORMAT } };
      if (!(await secrets.find(name)))
        await secrets.write(
          { type: SECRET_TYPE, metadata, data: { [KEY]: gzipSync(state).toString("base64") } },
          undefined,
        );
      return whereIs(name);
    },
    findKept: async (address) => {
      const found: KubeObject[] = [];
      await secrets.each(`${LABEL}=${labelOf(address)}`, (secret) => found.push(secret));
      const [latest] = found.sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
      if (!latest) return undefined;
      checkFormat(latest);
      return {
        where: whereIs(latest.metadata.name),
        state: gunzipSync(Buffer.from(latest.data?.[KEY] ?? "", "base64")).toString(),
      };
    },
    dropKept: async (where) => {
      const [, name] = WHERE.exec(where) ?? [];
      if (name !== undefined) await secrets.remove(name);
    },
  };
}
