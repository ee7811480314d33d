import { isIPv6 } from "node:net";

const ADDRESS = /^(?:\[([^\]]+)\]|[a-z\d_][\w.-]{0,252}):(\d{1,5})$/i;
const EXAMPLE = "such as localhost:9443";

/** What is wrong with the ADDRESS of `--function NAME=ADDRESS`, if anything. It does not quote the address. */
export function checkFunctionAddress(address: string): string | undefined {
  if (address.includes("://")) return `takes no scheme, since the call is plain gRPC. Give HOST:PORT, ${EXAMPLE}.`;
  const [, bracketed, port] = ADDRESS.exec(address) ?? [];
  if (port === undefined || (bracketed !== undefined && !isIPv6(bracketed))) return `must be HOST:PORT, ${EXAMPLE}.`;
  return Number(port) < 1 || Number(port) > 65535 ? "must have a port from 1 to 65535." : undefined;
}
