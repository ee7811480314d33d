import { existsSync, readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";

const PROXY_VARIABLES = ["https_proxy", "http_proxy", "no_proxy"];
/** Instance metadata, and the credentials of ECS tasks and EKS pods. A proxy cannot reach these for us. */
const CREDENTIAL_HOSTS = ["169.254.169.254", "169.254.170.2", "169.254.170.23", "fd00:ec2::254", "fd00:ec2::23"];
/** Where Debian and Alpine, Red Hat, SUSE and macOS keep the system's certificates. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Each proxy variable in both cases: git ignores `HTTP_PROXY`, and prefers lower case where Go prefers upper. */
export function proxyVariables(inherited: NodeJS.ProcessEnv, declared: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const values: NodeJS.ProcessEnv = {};
  for (const lower of PROXY_VARIABLES) {
    const upper = lower.toUpperCase();
    const source = lower in declared || upper in declared ? declared : inherited;
    if ((source[lower] ?? source[upper]) === undefined) continue;
    values[lower] = source[lower] || source[upper] || "";
    values[upper] = source[upper] || source[lower] || "";
  }
  if (!values.https_proxy && !values.http_proxy) return values;
  // The kubernetes backend and provider would send the pod's own API server through the proxy.
  const direct = [inherited.KUBERNETES_SERVICE_HOST, ...CREDENTIAL_HOSTS];
  for (const name of ["no_proxy", "NO_PROXY"])
    if (values[name] !== "*") values[name] = [values[name], ...direct].filter(Boolean).join(",");
  return values;
}

/** A proxy's address needs no scheme, and its password is found only in a URL. */
export function asProxyUrl(name: string, value: string): string {
  return /_proxy$/i.test(name) && !value.includes("://") ? `http://${value}` : value;
}

/**
 * A bundle with the certificates that a program trusts already: its `own` file or else the system's, and any `others`.
 * A file that is named to git or Go replaces those, and a host that is not behind the proxy still needs them.
 */
export function withTrusted(bundle: string, own: string | undefined, others: readonly string[] = []): string {
  const read = (files: readonly string[]): string[] =>
    files.filter((file) => existsSync(file)).map((file) => readFileSync(file, "utf8"));
  const [trusted = rootCertificates.join("\n")] = read(own ? [own] : SYSTEM_BUNDLES);
  return [trusted, ...read(others), bundle].join("\n");
}
