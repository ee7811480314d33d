// dist/aws, which is made again only when the spec or this generator has changed.

import { existsSync, readFileSync, rmSync } from "node:fs";
import type { Resource } from "@aws-cdk/service-spec-types";
import { digestOf } from "../../../src/model/json.ts";
import { readFiles, writeFiles } from "../files.ts";
import { COMMON, serviceFiles } from "./service.ts";
import { specVersion } from "./spec-version.ts";

const FOLDER = "dist/aws";
const STAMP = ".inputs";

function byService(resources: readonly Resource[]): Map<string, Resource[]> {
  const services = new Map<string, Resource[]>();
  for (const resource of resources.toSorted((a, b) => (a.cloudFormationType < b.cloudFormationType ? -1 : 1))) {
    const [, service = ""] = resource.cloudFormationType.toLowerCase().split("::");
    services.set(service, [...(services.get(service) ?? []), resource]);
  }
  return services;
}

export async function writeServiceModules(): Promise<void> {
  const inputs = digestOf([specVersion(), readFiles("scripts/typings", ".ts")]);
  if (existsSync(`${FOLDER}/${STAMP}`) && readFileSync(`${FOLDER}/${STAMP}`, "utf8") === inputs) return;
  const database = (await import("@aws-cdk/aws-service-spec")).loadAwsServiceSpecSync();
  rmSync(FOLDER, { recursive: true, force: true });
  for (const [service, resources] of byService(database.all("resource")))
    writeFiles(FOLDER, serviceFiles(database, service, resources));
  // The stamp goes last, so that an interrupted build is not taken for a whole one.
  writeFiles(FOLDER, { "common/index.d.ts": COMMON, [STAMP]: inputs });
}
