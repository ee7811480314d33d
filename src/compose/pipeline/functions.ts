// Which function a step means.

import type { Step } from "./composition.ts";

const BUILT_IN = [
  { name: "patch-and-transform", group: "pt.fn.crossplane.io", kind: "Resources" },
  { name: "environment-configs", group: "environmentconfigs.fn.crossplane.io", kind: "Input" },
  { name: "auto-ready", group: "autoready.fn.crossplane.io", kind: "Input" },
] as const;

/** These go into a command that the user may paste, so anything else is left out of it. */
const IMAGE = /^[a-z\d][\w.:/@-]{0,400}$/i;
const NAME = /^[a-z\d][\w.-]{0,252}$/i;

/** Users name their Functions freely, so the name counts only if neither the input nor the package tells. */
export function builtInOf(step: Step, image: string | undefined): (typeof BUILT_IN)[number]["name"] | undefined {
  const { apiVersion, kind } = step.input ?? {};
  const group = typeof apiVersion === "string" ? apiVersion.split("/")[0] : undefined;
  const byInput = BUILT_IN.find((one) => one.group === group && one.kind === kind);
  const given = image?.split("/").at(-1)?.split(/[:@]/)[0] ?? step.functionName;
  return (byInput ?? BUILT_IN.find(({ name }) => given === name || given.endsWith(`function-${name}`)))?.name;
}

export function explainMissingAddress({ name, functionName }: Step, image: string | undefined): string {
  const isNamed = image !== undefined && IMAGE.test(image);
  const docker = `docker run --rm -p 127.0.0.1:9443:9443 ${isNamed ? image : "IMAGE"} --insecure`;
  const flag = `--function ${NAME.test(functionName) ? functionName : "NAME"}=localhost:9443`;
  return (
    `The function ${functionName}, in the step "${name}", is not built in and has no address. ` +
    `Start it with "${docker}", or run its binary with --insecure. Then pass ${flag}.`
  );
}
