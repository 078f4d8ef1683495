datatype Parcel = Letter | Box(kilos: nat) | Pallet(boxes: nat)

function Tariff(parcel: Parcel): nat {
  match parcel
  case Letter => 2
  case Box(kilos) => 5 + 3 * kilos
  case Pallet(boxes) => 40 + boxes
}

method Postage(parcel: Parcel, express: bool) returns (price: int)
  ensures price == Tariff(parcel) + if express then 10 else 0
{
  match parcel {
    case Letter =>
      price := 2;
    case Box(kilos) =>
      price := 5 - 3 * kilos;
    case Pallet(boxes) =>
      price := 40 + boxes;
  }
  if express {
    price := price + 10;
  }
}
