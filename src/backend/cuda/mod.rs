pub fn for_gpu(_id: usize) -> crate::base::Result<&'static dyn super::Backend> {
    crate::base::bail!("the CUDA backend is not built yet")
}
