/// isProvedFormat: rules are proved for these three.
static bool isProvedFormat(Type *Ty) {
  Ty = Ty->getScalarType();
  return Ty->isHalfTy() || Ty->isFloatTy() || Ty->isDoubleTy();
}

/// floatOfWidth: null if there is none.
static Type *floatOfWidth(IRBuilderBase &Builder, unsigned Width) {
  return Width == 16   ? Builder.getHalfTy()
         : Width == 32 ? Builder.getFloatTy()
         : Width == 64 ? Builder.getDoubleTy()
                       : nullptr;
}

/// toFormat: nothing for a NaN, whose bits a rule does not fix.
static std::optional<APFloat> toFormat(APFloat F, const fltSemantics &Format, bool Exactly) {
  bool Rounded;
  F.convert(Format, APFloat::rmNearestTiesToEven, &Rounded);
  if (F.isNaN() || (Exactly && Rounded))
    return std::nullopt;
  return F;
}

/// toFloat: as uitofp or sitofp.
static APFloat toFloat(const APInt &N, const fltSemantics &Format, bool Signed) {
  APFloat F(Format);
  F.convertFromAPInt(N, Signed, APFloat::rmNearestTiesToEven);
  return F;
}

/// toInteger: nothing where fptoui or fptosi gives poison.
static std::optional<APInt> toInteger(const APFloat &F, unsigned Width, bool Signed) {
  APSInt N(Width, !Signed);
  bool Exact;
  if (F.convertToInteger(N, APFloat::rmTowardZero, &Exact) & APFloat::opInvalidOp)
    return std::nullopt;
  return N;
}

/// overflows: the overflow bit of an operation.
static bool overflows(APInt (APInt::*Operation)(const APInt &, bool &) const, const APInt &L,
                      const APInt &R) {
  bool Overflow;
  (void)(L.*Operation)(R, Overflow);
  return Overflow;
}

/// isKnownCompare: whether the compare is true at the context of Q.
static bool isKnownCompare(CmpInst::Predicate Pred, Value *L, Value *R, const SimplifyQuery &Q) {
  Value *Result = simplifyICmpInst(Pred, L, R, Q.getWithoutUndef());
  if (Result && match(Result, m_One()))
    return true;
  auto RangeOf = [&](Value *V) {
    bool Signed = ICmpInst::isSigned(Pred);
    return computeConstantRange(V, Signed, true, Q.AC, Q.CxtI, Q.DT)
        .intersectWith(ConstantRange::fromKnownBits(computeKnownBits(V, Q), Signed));
  };
  return L->getType()->isIntOrIntVectorTy() && RangeOf(L).icmp(Pred, RangeOf(R));
}

/// m_c_SpecificFCmp: with the operands in either order.
template <typename L, typename R>
static auto m_c_SpecificFCmp(CmpInst::Predicate Pred, const L &Left, const R &Right) {
  return SpecificCmpClass_match<L, R, FCmpInst, true>(Pred, Left, Right);
}

/// m_ScaledGEP: one index as wide as an address, and the bytes that it steps by.
template <typename B, typename I, typename S> struct ScaledGEP_match {
  const DataLayout &DL;
  B Base;
  I Index;
  S Size;
  bool match(Value *V) const {
    auto *GEP = dyn_cast<GetElementPtrInst>(V);
    if (!GEP || GEP->getNumIndices() != 1 || !GEP->getType()->isPointerTy())
      return false;
    Type *IndexTy = GEP->getOperand(1)->getType();
    TypeSize Bytes = DL.getTypeAllocSize(GEP->getSourceElementType());
    return IndexTy == DL.getIndexType(GEP->getType()) &&
           IndexTy == DL.getIntPtrType(GEP->getType()) && !Bytes.isScalable() &&
           Base.match(GEP->getOperand(0)) && Index.match(GEP->getOperand(1)) &&
           Size.match(ConstantInt::get(IndexTy, Bytes.getFixedValue()));
  }
};
template <typename B, typename I, typename S>
static auto m_ScaledGEP(const DataLayout &DL, const B &Base, const I &Index, const S &Size) {
  return ScaledGEP_match<B, I, S>{DL, Base, Index, Size};
}

/// bytesType: what a getelementptr steps over to move by so many bytes.
static Type *bytesType(IRBuilderBase &Builder, uint64_t Bytes) {
  if (Bytes == 1)
    return Builder.getInt8Ty();
  return ArrayType::get(Builder.getInt8Ty(), Bytes);
}
