import { Component, type ReactNode, Suspense } from "react";
import { ErrorState, Loading } from "./states.tsx";

/** Keeps a lazy or faulty view from taking the rest of the window with it. */
export class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state = { error: null as Error | null };

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
    const problem = {
      code: "view_failed",
      message: `This view could not be drawn: ${this.state.error.message}`,
      remedy: "Your project and its CDM are unaffected. Try again, or reload the window.",
    };
    return <ErrorState problem={problem} onRetry={() => this.setState({ error: null })} />;
  }
}
