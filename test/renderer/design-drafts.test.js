// Random sequences of edits in several tabs and an outside editor, on the real draft logic and real files.
// Each edit writes a unique word, and the test follows where each word is.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { deleteDesignFile, readDesignFile, saveDesignFile } from "../../electron/features/design/files.ts";
import { keepDraft, listKeptDrafts } from "../../electron/features/design/kept-drafts.ts";
import { toProblem } from "../../electron/platform/problems.ts";
import { tempFolder } from "../support/folders.js";
import { seeded } from "../support/seeded.js";

const FILE = "steps/a.yaml";
const START = "id: a\ncolumns:\n  first: x\n";
const [SEEDS, STEPS] = [40, 100];

const wordsIn = (...texts) => new Set(texts.join(" ").match(/w\d+/g));

/** The saved words that a draft's author took out. Whoever continues with the draft takes that over too. */
const removedBy = (draft) => wordsIn(draft?.base?.text).difference(wordsIn(draft?.text));

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** A tab has the modules to itself, as a page does. */
async function openTab(folder, host) {
  const methods = {
    readDesignFile: ({ file }) => readDesignFile(folder, file),
    saveDesignFile: ({ file, text, version }) => saveDesignFile(folder, file, text, version),
    deleteDesignFile: ({ file, version }) => deleteDesignFile(folder, file, version),
    keepDraft: ({ draft, replaces }) => keepDraft(folder, draft, replaces),
    listKeptDrafts: () => listKeptDrafts(folder),
  };
  async function call(method, input) {
    if (host.away) return { ok: false, problem: { code: "disconnected", message: "Away." } };
    return methods[method](input).then(
      (value) => ({ ok: true, value }),
      (error) => ({ ok: false, problem: toProblem(error) }),
    );
  }
  vi.resetModules();
  vi.stubGlobal("window", { warren: { call } });
  const tab = {
    ...(await import("../../renderer/design/drafts/store.ts")),
    ...(await import("../../renderer/design/drafts/backup.ts")),
    ...(await import("../../renderer/design/drafts/drafts.ts")),
    ...(await import("../../renderer/design/drafts/form-edit.ts")),
    text: () => tab.openFile(FILE)?.text ?? "",
    /** Words that this tab's user put in its text, and so may take out again with Undo. */
    own: new Set(),
    /** Words that Reload put away, with the promise that Undo brings them back. */
    setAside: new Set(),
  };
  await tab.enterProject(folder);
  tab.own = removedBy(tab.openFile(FILE));
  await tab.refresh(FILE);
  return tab;
}

async function live(seed) {
  const random = seeded(seed);
  const folder = tempFolder({ [FILE]: START });
  const onDisk = () => (existsSync(join(folder, FILE)) ? readFileSync(join(folder, FILE), "utf8") : "");
  const host = { away: false };
  const tabs = [await openTab(folder, host)];
  /** Words that nobody has chosen to give up. */
  const wanted = new Set();
  /** Words that the user gave up in answer to a question, in this step. */
  let answered;
  let count = 0;

  function newWord(tab) {
    const word = `w${++count}`;
    wanted.add(word);
    tab?.own.add(word);
    return word;
  }
  function giveUp(words) {
    for (const word of words) {
      wanted.delete(word);
      answered.add(word);
    }
  }
  /** Runs something that replaces a tab's text at the user's wish, and returns the unsaved words that left it. */
  function replacing(tab, action) {
    const before = wordsIn(tab.text());
    action();
    const left = before.difference(wordsIn(tab.text(), onDisk()));
    for (const word of left) wanted.delete(word);
    return left;
  }
  function type(tab) {
    if (!tab.openFile(FILE)) return;
    // Typing ends the chance to redo.
    tab.setAside = tab.setAside.difference(wordsIn(...tab.openFile(FILE).future.map(({ text }) => text)));
    const word = newWord(tab);
    if (random.chance(0.5)) tab.setText(FILE, tab.text().replace("columns:\n", `$&  # ${word}\n`), "yaml");
    else tab.edit(FILE, [{ path: ["columns", `c${count}`], value: word }]);
  }
  function saveOutside() {
    writeFileSync(join(folder, FILE), `${onDisk() || START}# ${newWord()}\n`);
  }
  const putAside = (tab, action) => {
    tab.setAside = tab.setAside.union(replacing(tab, action));
  };

  const actions = {
    type,
    typeMore: type,
    saveOutside,
    undo: (tab) => replacing(tab, () => tab.undo(FILE)),
    undoMore: (tab) => replacing(tab, () => tab.undo(FILE)),
    redo: (tab) => replacing(tab, () => tab.redo(FILE)),
    refresh: (tab) => tab.refresh(FILE),
    save: (tab) => tab.save(FILE),
    saveAndTypeOn: (tab) => Promise.all([tab.save(FILE), tab.refresh(FILE), type(tab)]),
    reload(tab) {
      if (tab.openFile(FILE)?.disk) putAside(tab, () => tab.reload(FILE));
    },
    async replaceWithMine(tab) {
      const open = tab.openFile(FILE);
      if (!open?.comparing) return;
      if (random.chance(0.3)) saveOutside();
      const shown = wordsIn(open.disk?.text, open.text);
      tab.own = tab.own.union(shown);
      await tab.saveOver(FILE, open.disk);
    },
    async answerOtherDraft(tab) {
      await tab.findOtherDrafts();
      const [other] = tab.useDesign.getState().otherDrafts;
      if (!other || !tab.openFile(FILE) || host.away) return;
      if (random.chance(0.5)) {
        tab.own = tab.own.union(wordsIn(other.text)).union(removedBy(other));
        return putAside(tab, () => tab.adoptDraft(other));
      }
      for (const word of wordsIn(other.text).difference(wordsIn(onDisk()))) wanted.delete(word);
      await tab.discardDraft(other);
    },
    async deleteAfterAWait(tab) {
      const open = tab.openFile(FILE);
      if (!open || random.chance(0.6)) return;
      if (random.chance(0.7)) saveOutside();
      await tab.refresh(FILE);
      await tab.deleteFile(FILE, open.base);
      if (tab.openFile(FILE)) return;
      giveUp(wordsIn(open.text, open.base?.text));
      tab.setAside.clear();
    },
    async openAnother() {
      if (tabs.length < 3 && !host.away) tabs.push(await openTab(folder, host));
    },
    close(tab) {
      // While a backup is behind, the browser asks first.
      if (tabs.length > 1 && !tab.isBackupBehind()) tabs.splice(tabs.indexOf(tab), 1);
    },
    hostComesOrGoes() {
      host.away = !host.away && random.chance(0.5);
    },
  };

  const story = [];
  for (let step = 0; step < STEPS; step++) {
    const [name, tab] = [random.pick(Object.keys(actions)), random.pick(tabs)];
    story.push(`${name}(${tabs.indexOf(tab)})`);
    const [before, firstNew] = [wordsIn(onDisk()), count + 1];
    answered = new Set();
    await actions[name](tab);
    for (const each of tabs) await each.sendBackups();
    const why = `seed ${seed}, words from w${firstNew}: ${story.join(" ")}`;

    const overwritten = before.difference(wordsIn(onDisk()));
    expect([...overwritten.difference(tab.own).difference(answered)], why).toEqual([]);
    giveUp(overwritten);
    const kept = (await listKeptDrafts(folder)).map(({ text }) => text);
    const unsent = tabs.filter((each) => each.isBackupBehind()).map((each) => each.text());
    expect([...wanted.difference(wordsIn(onDisk(), ...kept, ...unsent))], why).toEqual([]);
    for (const each of tabs) {
      const { past = [], future = [] } = each.openFile(FILE) ?? {};
      const reachable = wordsIn(each.text(), ...[...past, ...future].map(({ text }) => text));
      expect([...each.setAside.difference(reachable)], why).toEqual([]);
    }
  }
  return count;
}

test("no text is lost without a question, whatever the order of edits, saves and tabs", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  let words = 0;
  for (let seed = 1; seed <= SEEDS; seed++) words += await live(seed);
  expect(words).toBeGreaterThan(SEEDS * 10);
});
