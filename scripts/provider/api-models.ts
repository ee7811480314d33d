// Reads the API models that botocore ships.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

export interface Member {
  readonly shape: string;
  readonly location?: string;
  readonly locationName?: string;
}

export interface Shape {
  readonly type: string;
  readonly members?: Readonly<Record<string, Member>>;
  readonly member?: Member;
  readonly payload?: string;
  readonly enum?: readonly string[];
  readonly union?: boolean;
}

export interface Model {
  readonly metadata: { serviceId: string; signingName?: string; endpointPrefix: string; protocol: string };
  readonly operations: Record<
    string,
    { http: { method: string; requestUri: string }; output?: Member; deprecated?: boolean }
  >;
  readonly shapes: Readonly<Record<string, Shape>>;
}

/** The newest version of each service. */
export function modelsIn(folder: string): Model[] {
  const services = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return services.map(({ name }) => {
    const version = readdirSync(join(folder, name)).sort().at(-1) ?? "";
    const file = readdirSync(join(folder, name, version)).find((one) => /^service-2\.json(\.gz)?$/.test(one)) ?? "";
    const bytes = readFileSync(join(folder, name, version, file));
    return JSON.parse((file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString());
  });
}
