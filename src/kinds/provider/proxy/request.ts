// Tells which AWS action an HTTP request is, in each of AWS's protocols.

import { cached } from "../../../model/collections.ts";
import SERVICES from "../generated/services.json" with { type: "json" };

export interface AwsRequest {
  readonly method: string;
  readonly hostname: string;
  /** With its query, as it was sent. */
  readonly path: string;
  /** Their names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
}

export interface AwsCall {
  readonly request: AwsRequest;
  /** The name that it is signed for, which is nearly always its IAM prefix: `logs`. */
  readonly service: string;
  /** The SDKs' name for the service, which endpoint settings use: `CloudWatch Logs`. */
  readonly serviceId: string;
  readonly region: string;
  readonly action: string;
  /** True for anything that is not known to be a read. */
  readonly isWrite: boolean;
  /** True if the method and the path name the action. Only such a call may have an empty reply to a read. */
  readonly isRest: boolean;
}

interface Route {
  readonly method: string;
  readonly path: RegExp;
  readonly query: readonly [string, string][];
  readonly action: string;
}

const READ = /^(Admin|Batch)?(Get|List|Describe|Head|Search|Lookup|Query|Scan|Validate|View)([A-Z]|$)/;
const SCOPE = /Credential=[^/]+\/\d+\/([^/]+)\/([^/]+)\/aws4_request/;

const routesByService = new Map<string, Promise<readonly Route[]>>();

/** From `POST /functions/{}/aliases CreateAlias`. `{}` is one segment, and `{+}` is several. */
function routeOf(line: string): Route {
  const [method = "", uri = "", action = ""] = line.split(" ");
  const [path = "", query] = uri.split("?");
  const pattern = path.replace(/\/$/, "").replace(/[.$]/g, "\\$&").replaceAll("{}", "[^/]+").replaceAll("{+}", ".+");
  return { method, path: new RegExp(`^${pattern}/?$`), query: [...new URLSearchParams(query)], action };
}

async function restActionOf(sdkPackage: string, { method, hostname, path }: AwsRequest): Promise<string | undefined> {
  const routes = await cached(routesByService, sdkPackage, async () => {
    const all: Readonly<Record<string, readonly string[]>> = (
      await import("../generated/routes.json", { with: { type: "json" } })
    ).default;
    return (all[sdkPackage] ?? []).map(routeOf);
  });
  const [pathname = "", search] = path.split("?");
  const bucket = sdkPackage === "s3" && !/^s3[.-](?!.*\.s3[.-])/.test(hostname) ? "/bucket" : "";
  const given = new URLSearchParams(search);
  // The SDK adds this where several of S3's actions have one route.
  if (sdkPackage === "s3" && given.has("x-id")) return given.get("x-id") ?? undefined;
  // The most specific routes come first.
  return routes.find(
    (route) =>
      route.method === method &&
      route.path.test(bucket + pathname) &&
      route.query.every(([key, value]) => given.has(key) && (value === "" || given.get(key) === value)),
  )?.action;
}

function rpcActionOf({ headers, path, body }: AwsRequest): string | undefined {
  const target = headers["x-amz-target"];
  if (target !== undefined) return target.slice(target.lastIndexOf(".") + 1);
  if (headers["smithy-protocol"] !== undefined) return /\/operation\/(\w+)$/.exec(path)?.[1];
  const isForm = path === "/" && headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
  return isForm ? /(?:^|&)Action=(\w+)/.exec(body.toString())?.[1] : undefined;
}

/** `region` is for a request that is not signed. */
export async function callOf(request: AwsRequest, region: string): Promise<AwsCall> {
  const { method, headers } = request;
  const sdkPackage = / api\/(\w+)#/.exec(headers["user-agent"] ?? "")?.[1] ?? "";
  const [serviceId = sdkPackage, signingName = sdkPackage] =
    (SERVICES as Readonly<Record<string, readonly string[]>>)[sdkPackage] ?? [];
  const [, signedRegion = region, service = signingName] = SCOPE.exec(headers.authorization ?? "") ?? [];
  const rpcAction = rpcActionOf(request);
  const action = rpcAction ?? (await restActionOf(sdkPackage, request));
  const isRead = (rpcAction === undefined && (method === "GET" || method === "HEAD")) || READ.test(action ?? "");
  return {
    request,
    service,
    serviceId,
    region: signedRegion,
    action: action ?? method,
    isWrite: !isRead,
    isRest: rpcAction === undefined,
  };
}
