for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const show = () => {
    for (const part of slider.querySelectorAll("[data-stop]")) {
      part.toggleAttribute("hidden", part.dataset.stop !== input.value);
    }
    const { label } = slider.querySelector(".captions > :not([hidden])").dataset;
    slider.querySelector("output").textContent = label;
    input.setAttribute("aria-valuetext", label);
  };
  input.addEventListener("input", show);
  input.hidden = false;
  show();
}

for (const block of document.querySelectorAll(".code")) {
  const [code, button] = block.querySelectorAll("code, button");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // Plain HTTP and some notebooks withhold the clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  button.hidden = false;
}

// In a notebook, the frame grows to fit.
if (window.frameElement) {
  const fit = () => (frameElement.style.height = `${document.documentElement.offsetHeight + 1}px`);
  new ResizeObserver(fit).observe(document.documentElement);
}
