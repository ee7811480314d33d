import { join } from "node:path";
import { isObject } from "../../../model/json.ts";
import { readIfThere } from "../state/state-file.ts";
import type { Folder } from "./folder.ts";

/** The backend that `init` found, with its settings as it evaluated them. Empty if there is none. */
export interface BackendRecord {
  readonly type?: unknown;
  readonly config?: Record<string, unknown>;
}

export function backendRecordIn(folder: Folder): BackendRecord {
  const record: unknown = JSON.parse(readIfThere(folder.backendRecord) || "{}");
  return isObject(record) && isObject(record.backend) ? record.backend : {};
}

/** Where the local backend keeps a workspace's state. It may be relative to the root module. */
export function localStatePath({ type, config }: BackendRecord, workspace: string): string {
  const { path, workspace_dir: parent } = (type === "local" && config) || {};
  return workspace === "default"
    ? String(path ?? "terraform.tfstate")
    : join(String(parent ?? "terraform.tfstate.d"), workspace, "terraform.tfstate");
}
