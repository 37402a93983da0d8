import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, sep } from 'node:path';
import { ByteBudget, onPath } from '../io/read-bytes';
import { remembered } from '../support/collections';
import { KUSTOMIZATION_FILES } from './folder-kinds';
import { ifInterrupted } from './interrupt';
import type { Repository } from './repository';

/** A copy on disk. */
export interface WrittenCopy {
  /** Where a path of the repository lies in the copy. */
  readonly at: (path: string) => string;
  /** A program's message, with the repository's names in place of the copy's. */
  readonly translate: (message: string) => string;
}

/**
 * The files that kustomize or Helm is to see, and no others. It has no links. Paths are given as in the repository,
 * and nothing is written before `use`.
 */
export class ThrowawayCopy {
  readonly budget = new ByteBudget();
  private readonly repository: Repository;
  private readonly files = new Map<string, Buffer | string>();
  /** In lower case, since the file system may not tell the cases apart. */
  private readonly taken = new Set<string>();
  private readonly copied = new Map<string, { readonly path: string; readonly bytes: Buffer }>();

  constructor(repository: Repository) {
    this.repository = repository;
  }

  set(path: string, content: Buffer | string): void {
    this.files.set(path, content);
    this.taken.add(path.toLowerCase());
  }

  /** `wanted`, or a name beside it. It is never a kustomization's, as those hold checked data only. */
  reserve(wanted: string): string {
    const isKustomization = KUSTOMIZATION_FILES.some((name) => name.toLowerCase() === basename(wanted).toLowerCase());
    for (let count = isKustomization ? 1 : 0; ; count++) {
      const path = count === 0 ? wanted : `${wanted}~${count}`;
      if (this.taken.size < this.taken.add(path.toLowerCase()).size) return path;
    }
  }

  add(wanted: string, content: Buffer | string): string {
    const path = this.reserve(wanted);
    this.set(path, content);
    return path;
  }

  /** Copies a file, given by its real path, byte for byte. */
  addFile(real: string): { readonly path: string; readonly bytes: Buffer } {
    return remembered(this.copied, real, () => {
      const bytes = this.repository.read(real, this.budget);
      return { path: this.add(real, bytes), bytes };
    });
  }

  /** Writes the copy for as long as `work` takes. `focus` is the folder that is built. */
  async use<T>(focus: string, work: (written: WrittenCopy) => Promise<T>): Promise<T> {
    const top = onPath(tmpdir(), 'written', () => realpathSync.native(mkdtempSync(join(tmpdir(), 'krm-propagate-'))));
    const remove = (): void => rmSync(top, { recursive: true, force: true });
    const { repository } = this;
    const at = (path: string): string => join(top, relative(repository.root, path));
    const translate = (message: string): string =>
      message.replaceAll(at(focus), repository.name(focus)).replaceAll(top + sep, this.rootPrefix());
    try {
      return await ifInterrupted(remove, () => {
        onPath(top, 'written', () => this.write(at));
        return work({ at, translate });
      });
    } finally {
      remove();
    }
  }

  private rootPrefix(): string {
    const { root, isConfined } = this.repository;
    const name = isConfined ? this.repository.name(root) : root;
    return name === '.' ? '' : join(name, sep);
  }

  private write(at: (path: string) => string): void {
    for (const folder of new Set([...this.files.keys()].map(dirname))) mkdirSync(at(folder), { recursive: true });
    for (const [path, content] of this.files) writeFileSync(at(path), content, { flag: 'wx' });
  }
}
