/** A size as people read it, such as 1.5 MiB. */
export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** Collects a stream, and gives up on the rest once there is more than limit. */
export async function collect(chunks: AsyncIterable<Uint8Array>, limit: number): Promise<{ blob: Blob; cut: boolean }> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    parts.push(chunk.slice(0, limit - size));
    if ((size += chunk.length) > limit) break;
  }
  // A browser saves this type, and never shows it as a page of ours.
  return { blob: new Blob(parts, { type: 'application/octet-stream' }), cut: size > limit };
}

/** Has the browser save a file. */
export function save(blob: Blob, name: string): void {
  const url = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href: url, download: name }).click();
  URL.revokeObjectURL(url);
}
