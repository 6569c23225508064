export function openLaunch(): void {}
