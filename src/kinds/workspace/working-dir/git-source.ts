export interface GitSource {
  readonly url: string;
  readonly ref?: string;
  /** The module's folder within the repository. */
  readonly folder: string;
}

/** Reads the Git forms of a Terraform module address: `git::URL//FOLDER?ref=REF`, and the shorthands for it. */
export function parseGitSource(address: string): GitSource | string {
  const [, forced, location = "", query = ""] = /^(git::)?([^?]*)\??(.*)$/s.exec(address.trim()) ?? [];
  if (!/^.+$/.test(location)) return "has no URL, or has a line break in it. Write git::URL, on one line.";
  const [, repository = "", folder = ""] = /^((?:[a-z+]+:\/\/\/?)?.+?)(?:\/\/(.*))?$/.exec(location) ?? [];
  const [, hosted, within = ""] =
    /^(?:https:\/\/)?((?:github\.com|bitbucket\.org|gitlab\.com)\/[^/]+\/[^/]+)\/?(.*)$/.exec(
      forced ? "" : repository,
    ) ?? [];
  if (!forced && !hosted && !/^git@|^(ssh|git):\/\/|\.git$/.test(repository))
    return "is not supported: only Git sources are. Write git::URL, or wrap it in an inline module block.";
  const { ref, depth: _depth, ...others } = Object.fromEntries(new URLSearchParams(query));
  const [unknown] = Object.keys(others);
  const unread = Object.entries(others).join();
  if (unknown !== undefined && (unread.includes("@") || /:\/\/[^/@]*:[^/@]*$/.test(location)))
    return 'seems to have a "?" in its password. Write it as %3F.';
  if (unknown !== undefined) return `has the parameter "${unknown}", which is not supported. Only ref and depth are.`;
  if (repository.startsWith("-") || ref?.startsWith("-")) return "has a URL or a ref that starts with a hyphen";
  return {
    url: hosted ? `https://${hosted}` : repository,
    ref: ref || undefined,
    folder: [within, folder].filter(Boolean).join("/"),
  };
}

/** The host and port. Empty for a repository on this machine. */
export function serverOf({ url }: GitSource): string {
  return (/^[\w+]+:\/\/(?:[^/]*@)?([^/]*)/.exec(url) ?? /^(?:[^/]*@)?([^/:]+):/.exec(url))?.[1] ?? "";
}
