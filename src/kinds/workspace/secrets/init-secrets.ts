import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { leavesOf } from "../../../model/json.ts";
import type { References } from "../references.ts";
import type { WorkspaceSpec } from "../spec.ts";
import { backendRecordIn } from "../working-dir/backend.ts";
import type { Folder } from "../working-dir/folder.ts";
import type { Scrubber } from "./scrubber.ts";

/** A working directory in which `init` has run. */
interface Initialised {
  readonly folder: Folder;
  readonly spec: WorkspaceSpec;
  readonly scrubber: Scrubber;
  readonly references: References;
  readonly secretVariables: Set<string>;
}

const SOURCE_OF_MODULE = /(^|\.)module\.[^.]+\.var\.source$/;

/** A setting that is written in the manifests is not secret, even if a Secret holds the same text, such as a region. */
function hasSecretSetting(dir: Initialised): boolean {
  const { folder, spec, scrubber } = dir;
  const written = [spec.backendFile, ...spec.arguments.init, ...spec.vars].join("\n");
  return leavesOf(backendRecordIn(folder).config).some(
    (text) => scrubber.holdsGivenSecret(text) && !written.includes(text) && !dir.references.isLiteral(text),
  );
}

function hasSecretSource({ references, secretVariables }: Initialised): boolean {
  return [...references.derivedFrom(secretVariables)].some((reference) => SOURCE_OF_MODULE.test(reference));
}

/** `init` records a backend's settings and each module's source as it has evaluated them. The next pass runs it again. */
export function removeSecretsOfInit(dir: Initialised): void {
  const { folder } = dir;
  const modules = join(folder.data, "modules");
  const paths = [
    ...(hasSecretSetting(dir) ? [folder.backendRecord] : []),
    ...(existsSync(modules) && hasSecretSource(dir) ? [modules] : []),
  ];
  if (paths.length > 0) folder.saveMetadata({ initialised: undefined });
  for (const path of paths) rmSync(path, { recursive: true, force: true });
}
