import { Contrast, Moon, Sun } from "lucide-react";
import type { ReactElement } from "react";
import type { Theme } from "../../shared/contract/session.ts";
import { setTheme } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { IconButton } from "../ui/button.tsx";
import { Menu, MenuChoices } from "../ui/menu.tsx";

const ICONS = { system: Contrast, light: Sun, dark: Moon };
const CHOICES: { value: Theme; label: string }[] = [
  { value: "system", label: "Match the system" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
];

export function ThemeMenu(): ReactElement {
  const theme = useApp((state) => state.session?.theme ?? "system");
  return (
    <Menu align="end" trigger={<IconButton icon={ICONS[theme]} label="Theme" hint={undefined} />}>
      <MenuChoices value={theme} choices={CHOICES} onChange={setTheme} />
    </Menu>
  );
}
