import type { Call } from "../../../src/sandbox/call.ts";
import { REGION } from "../../support/cli.ts";
import { object, table } from "../setup.ts";

export const accountId = (number: number) => String(number).padStart(12, "1");

/** The Secret that the ProviderConfig of this number reads. */
export const keysOf = (number: number, account = accountId(number)) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: `keys-${number}` },
  stringData: { ini: `[default]\naws_access_key_id = ${account}\naws_secret_access_key = hush\n` },
});

/** A ProviderConfig and its Secret for each number. */
export const configsOf = (...numbers: number[]) =>
  numbers.flatMap((number) => [
    keysOf(number),
    {
      apiVersion: "aws.evenkeel.dev/v1beta1",
      kind: "ProviderConfig",
      metadata: { name: `account-${number}` },
      spec: { credentials: { source: "Secret", secretRef: { name: `keys-${number}`, key: "ini" } } },
    },
  ]);

export const inAccount = (number: number, manifest, annotations?: object) => ({
  ...manifest,
  metadata: { ...manifest.metadata, ...(annotations && { annotations }) },
  spec: { ...manifest.spec, providerConfigRef: { name: `account-${number}` } },
});

export const tableIn = (number: number, name: string, fields = {}, annotations?: object) =>
  inAccount(number, table(name, fields), annotations);

export const cloudResourceIn = (number: number, name: string, typeName: string, desiredState: object) =>
  inAccount(number, object("cloudcontrol", "Resource", name, { region: REGION, typeName, desiredState }));

/** AWS chooses a VPC's id, and nothing stops a second that is just the same. */
export const vpcIn = (number: number, name: string, CidrBlock = "10.0.0.0/16") =>
  cloudResourceIn(number, name, "AWS::EC2::VPC", { CidrBlock });

/** Adds a process's name to the access key of its request, so that the sandbox's call log shows who made each call. */
export function signedBy<Request extends { headers: Record<string, string> }>(name: string, request: Request): Request {
  const authorization = request.headers.authorization?.replace(/Credential=[^/]+/, `$&-${name}`);
  return { ...request, headers: { ...request.headers, authorization } };
}

export const callerOf = ({ accessKeyId }: Call) => accessKeyId.replace(/^[^-]*-/, "");

/** The processes that wrote to an account, in order, each once for every unbroken run of its writes. */
export function writersTo(calls: readonly Call[], account: string): string[] {
  const writers = calls.filter((call) => call.write && call.account === account).map(callerOf);
  return writers.filter((writer, at) => writer !== writers[at - 1]);
}
