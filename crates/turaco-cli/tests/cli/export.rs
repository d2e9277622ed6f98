use crate::sandbox::Sandbox;

const MAIN: &str = r#"#include <stdio.h>
int surrogate(const double *in, double *out);
int main(void) {
    double in[2], out[1];
    while (scanf("%lf,%lf", in, in + 1) == 2) {
        int flag = surrogate(in, out);
        printf("%d,%.17g\n", flag, out[0]);
    }
}"#;

const ROWS: &str = "reynolds,roughness\n1000,0.01\n3000,1e-4\n2e6,1e-3\n100,0.001\n";

fn fitted(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", ROWS).ok(&format!("turaco fit pipe.t {options} -o model && rm pipe.t"));
    sandbox.ok("turaco predict model --inputs rows.csv -o predicted.csv");
    sandbox
}

#[test]
fn each_learners_model_exports_to_each_target_and_its_c_predicts_the_same() {
    for learner in ["kernel", "mlp", "paper --hidden 32 --steps 300"] {
        let sandbox = fitted(&format!("--budget 40 --learner {learner}"));
        for target in ["rust", "onnx", "glsl", "wgsl"] {
            let summary = sandbox.json(&format!("turaco export model --to {target} -o export"));
            let allowed = summary["allowed_deviation"].as_f64().unwrap_or(1e-6);
            assert!(summary["deviation"].as_f64().unwrap() <= allowed, "{summary}");
        }
        let said = sandbox.write("main.c", MAIN).ok("turaco export model --to c --flagged exact -o pipe.c").stdout;
        assert!(said.contains("deviation from the model"), "{said}");
        sandbox.ok("cc -O3 -Wall -Werror main.c pipe.c -lm && (echo flag,y; tail -n +2 rows.csv | ./a.out) > c.csv");
        assert_eq!(sandbox.cells("c.csv", "flag"), ["0", "0", "0", "1"]);
        let (exported, predicted) = (sandbox.numbers("c.csv", "y"), sandbox.numbers("predicted.csv", "friction"));
        assert!(exported.iter().zip(predicted).all(|(a, b)| (a / b - 1.0).abs() < 1e-6), "{exported:?}");
        assert_eq!(exported[3], 0.64);
    }
}

#[test]
fn a_refused_export_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    sandbox.write("big.t", "fun (x in [0, 1e6]) { y = 1e30 * x * x; return y; }").write("old", "old");
    sandbox.ok("turaco fit big.t --budget 10 -o model");
    sandbox.refuses("turaco export model --to glsl -o old", "overflows the largest f32");
    sandbox.refuses("turaco export model --to c --name sin -o old", "cannot be named");
    sandbox.refuses("turaco export model --to java -o old", "c, rust, onnx, glsl, wgsl");
    sandbox.refuses("turaco export big.t --to c -o old", "not a model file");
    sandbox.refuses("turaco export model --to c -o model", "would replace");
    assert_eq!(sandbox.read("old"), "old");
}

#[test]
fn an_export_is_the_same_at_any_thread_count() {
    let sandbox = fitted("--budget 40 --learner kernel");
    sandbox.ok("for n in 1 2; do turaco export model --to wgsl --threads $n -o $n.wgsl; done; cmp 1.wgsl 2.wgsl");
}

#[test]
fn a_gpu_predicts_as_the_cpu_does_or_says_that_there_is_none() {
    let (sandbox, predict) = (fitted("--budget 40"), "turaco predict model --inputs rows.csv --device gpu -o gpu.csv");
    if !cfg!(feature = "gpu") {
        return sandbox.refuses(predict, "--features gpu");
    }
    sandbox.ok(predict);
    assert_eq!(sandbox.cells("gpu.csv", "flag"), ["", "", "", "outside-domain"]);
    let [gpu, cpu] = ["gpu.csv", "predicted.csv"].map(|file| sandbox.numbers(file, "friction"));
    assert!(gpu.iter().zip(cpu).all(|(a, b)| (a - b).abs() < 2e-4), "{gpu:?}");
    if cfg!(target_os = "linux") {
        sandbox.refuses(&format!("VK_DRIVER_FILES=none VK_ICD_FILENAMES=none {predict}"), "no GPU adapter");
    }
}
