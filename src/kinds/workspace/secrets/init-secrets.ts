import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { backendRecordIn } from "../working-dir/backend.ts";
import type { WorkingDir } from "../working-dir/working-dir.ts";
import { leavesOf } from "./secret-values.ts";

const SOURCE_OF_MODULE = /(^|\.)module\.[^.]+\.var\.source$/;

/** A setting that the manifests spell out is no secret, though a Secret has the same text, as it may a region. */
function hasSecretSetting(dir: WorkingDir): boolean {
  const { folder, spec, scrubber } = dir;
  const written = [spec.backendFile, ...spec.arguments.init, ...spec.vars].join("\n");
  return leavesOf(backendRecordIn(folder).config).some(
    (text) => scrubber.holdsGivenSecret(text) && !written.includes(text) && !dir.references.isLiteral(text),
  );
}

function hasSecretSource({ references, secretVariables }: WorkingDir): boolean {
  return [...references.derivedFrom(secretVariables)].some((reference) => SOURCE_OF_MODULE.test(reference));
}

/** `init` records a backend's settings and each module's source as it has evaluated them. The next pass runs it again. */
export function removeSecretsOfInit(dir: WorkingDir): void {
  const { folder } = dir;
  const modules = join(folder.data, "modules");
  const paths = [
    ...(hasSecretSetting(dir) ? [folder.backendRecord] : []),
    ...(existsSync(modules) && hasSecretSource(dir) ? [modules] : []),
  ];
  if (paths.length > 0) folder.note({ initialised: undefined });
  for (const path of paths) rmSync(path, { recursive: true, force: true });
}
