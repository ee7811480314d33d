/** A sandbox in this process reads none of the headers that these steps of the SDK add. */
export const IN_PROCESS_IDLE_STEPS = [
  "getUserAgentMiddleware",
  "recursionDetectionMiddleware",
  "contentLengthMiddleware",
  "hostHeaderMiddleware",
];

interface Scope {
  readonly region: string;
  readonly service: string;
  credentials(): Promise<{ readonly accessKeyId: string }>;
}

/** The sandbox knows no secrets, and reads only whose call it is. */
class ScopeSigner {
  readonly #scope: Scope;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  async sign<Request extends { readonly headers: Record<string, string> }>(request: Request): Promise<Request> {
    const { credentials, region, service } = this.#scope;
    const { accessKeyId } = await credentials();
    request.headers.authorization = `AWS4-HMAC-SHA256 Credential=${accessKeyId}/20260101/${region}/${service}/aws4_request`;
    return request;
  }
}

/** For clients whose calls go to a sandbox in this process. The SDK then neither signs, nor looks these settings up. */
export const IN_PROCESS_SETTINGS: object = {
  signerConstructor: ScopeSigner,
  defaultsMode: "standard",
  retryMode: "standard",
  useDualstackEndpoint: false,
  useFipsEndpoint: false,
  disableClockSkewCorrection: true,
  accountIdEndpointMode: "disabled",
  authSchemePreference: [],
};
