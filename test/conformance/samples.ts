import { cloudControlSamples } from "./cloudcontrol.samples.ts";
import { organizationsSamples } from "./organizations.samples.ts";
import { replicaSamples } from "./replica.samples.ts";
import { scalingSamples } from "./scaling.samples.ts";
import { tableSamples } from "./table.samples.ts";

export const SAMPLES = [
  ...tableSamples,
  ...replicaSamples,
  ...scalingSamples,
  ...organizationsSamples,
  ...cloudControlSamples,
];
